package extract

import (
	"cmp"
	"html"
	"regexp"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/extract/convert"
)

// Metadata is what a page says about itself. A field is "" if the page does not give it.
type Metadata struct {
	// Author has commas between several names.
	Author string
	// Published is in ISO 8601, with the time and zone if the page gives them.
	Published string
	// Language is a tag such as "en-GB".
	Language  string
	Canonical string
}

// MetadataNames are the names of the fields of Metadata, as items and spider files have them.
var MetadataNames = []string{"author", "published", "language", "canonical"}

// Get returns the field that has one of the [MetadataNames].
func (m Metadata) Get(name string) string {
	return []string{m.Author, m.Published, m.Language, m.Canonical}[slices.Index(MetadataNames, name)]
}

// The meta tags that have a page's author and its date, most trusted first.
var (
	authorTags = []string{"citation_author", "author", "article:author", "dc.creator", "dcterms.creator", "parsely-author"}
	dateTags   = []string{
		"article:published_time", "datepublished", "citation_publication_date", "citation_date", "dcterms.issued",
		"dcterms.created", "dc.date", "date", "pubdate", "publish-date", "parsely-pub-date",
	}
)

// Metadata reads a page's JSON-LD, meta tags and headers, and then its byline.
func (d *Document) Metadata() Metadata {
	if d.metadata != nil {
		return *d.metadata
	}
	tags, header, work := d.readTags(), d.response.Header, d.creativeWork()
	absolute := func(ref string) string {
		u, _ := d.Resolve(ref) // a malformed link gives ""
		return string(u)
	}
	authors := slices.Concat([]string{work.author}, tags.values(authorTags), []string{tags.byline})
	dates := slices.Concat([]string{work.published}, tags.values(dateTags), []string{tags.dateline})
	languages := []string{tags.language, tags.meta["content-language"], header.Get("Content-Language"), tags.meta["og:locale"]}
	d.metadata = &Metadata{
		Author:    firstOf(authorName, authors...),
		Published: firstOf(isoDate, dates...),
		Language:  firstOf(languageTag, languages...),
		Canonical: firstOf(absolute, tags.canonical, HeaderLink(header, "canonical")),
	}
	return *d.metadata
}

// firstOf cleans each text in turn, and returns the first result that is not empty. The result is a copy.
func firstOf(clean func(string) string, texts ...string) string {
	const maxLength = 2000
	for _, text := range texts {
		if text = Collapse(text); text != "" && len(text) <= maxLength {
			if text = clean(text); text != "" {
				return text
			}
		}
	}
	return ""
}

var (
	beforeName    = regexp.MustCompile(`(?i)^((written|posted|words|story) )?(by|author|von|par|por|door)\b:? *`)
	afterName     = regexp.MustCompile(`(?i)\s([|•·»–—-]|(on|published|updated|posted|last|reviewed)\s).*`)
	beforeDate    = regexp.MustCompile(`(?i)^(first |originally )?(published|posted|date)( on)?:? *`)
	validLanguage = regexp.MustCompile(`^[a-zA-Z]{2,3}(-[a-zA-Z0-9]{1,8})*$`)
)

func authorName(text string) string {
	if strings.Contains(text, "://") { // article:author is often a profile's address
		return ""
	}
	return afterName.ReplaceAllString(beforeName.ReplaceAllString(text, ""), "")
}

func isoDate(text string) string {
	date, err := convert.Date(beforeDate.ReplaceAllString(text, ""), "")
	// Programs write a date that is not set as the Unix epoch, or as the year 1.
	if err != nil || date.Unix() <= 0 && date.Year() >= 1969 || date.Year() < 1000 {
		return ""
	}
	return date.String()
}

func languageTag(text string) string {
	return validLanguage.FindString(strings.ReplaceAll(text, "_", "-"))
}

// creativeWork is what a page's JSON-LD says of the page or its article.
type creativeWork struct{ author, published string }

// workTypes are schema.org's types for a page's own text. The reviews and comments on it have authors and dates too.
var workTypes = []string{
	"NewsArticle", "BlogPosting", "Article", "TechArticle", "ScholarlyArticle", "ReportageNewsArticle", "DiscussionForumPosting",
	"SocialMediaPosting", "Question", "Recipe", "HowTo", "Report", "WebPage", "MedicalWebPage", "ItemPage",
}

func (d *Document) creativeWork() (work creativeWork) {
	unreadable := d.unreadable // the user has not asked for JSON-LD, so a broken block is nothing to warn of
	data := d.linkedData()
	d.unreadable = unreadable
	texts := func(e *entity, steps ...string) (all []string) {
		const maxTexts = 50
		w := linkedWalk{linkedData: data, limit: maxTexts}
		w.walk(linkedValue{value: e.value, block: e.block, isStart: true}, steps)
		for _, n := range w.nodes {
			if text := html.UnescapeString(n.Text()); n.value[0] == '"' && !slices.Contains(all, text) {
				all = append(all, text)
			}
		}
		return all
	}
	for _, name := range workTypes {
		const maxCopies = 3 // more than that are the entries of a listing
		if found := data.outermost[name]; len(found) > 0 && len(found) <= maxCopies {
			e := found[0]
			work.author = cmp.Or(work.author, strings.Join(append(texts(e, "author", "name"), texts(e, "author")...), ", "))
			work.published = cmp.Or(work.published, cmp.Or(texts(e, "datePublished")...), cmp.Or(texts(e, "dateCreated")...))
		}
	}
	return work
}
