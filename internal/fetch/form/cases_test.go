package form

import "strings"

// formCase is a page whose form has a control named q. The text is entered there, and then the form is sent: by the
// element with the id "press" if there is one, and otherwise by the Enter key.
type formCase struct {
	name, page string
	charset    string // of the page; UTF-8 by default
	text       string // "tea" by default
	// set has further values for dogged to enter. Chromium chooses the elements that have the attribute data-choose.
	set      map[string][]string
	byScript bool // form.submit() sends it
}

const (
	q     = `<input name=q>`
	post  = `<form method=post action=/to>`
	start = post + q
	parts = `<form method=post action=/to enctype=multipart/form-data>` + q
	send  = `<button>Send</button>`
)

// inputs returns a form with an input of the given type for each of the values.
func inputs(kind string, values ...string) string {
	page := `<form method=post action=/to novalidate>` + q
	for _, value := range values {
		page += `<input name=v type=` + kind + ` value="` + value + `">`
	}
	return page + send
}

// ranges returns a form with a slider for each set of attributes.
func ranges(attributes ...string) string {
	return `<form method=post novalidate>` + q + send + `<input name=v type=range ` +
		strings.Join(attributes, `><input name=v type=range `) + `>`
}

var sameAsChromium = []formCase{
	// Which form a control belongs to.
	{name: "form in a table", page: `<table>` + post + `<tr><td>` + q + `<tr><td><input name=a>` + send + `</form></table><input name=b>`},
	{name: "a form for each row", page: `<table><form action=/no><tr><td><input name=a></td></tr></form>` +
		post + `<tr><td>` + q + `</td></tr></form><form action=/no><tr><td><input name=b></td></tr></form></table>`},
	{name: "controls moved out of a table", page: `<table><form action=/no><tr><td><input name=a></td></tr><input name=b></form>` +
		post + `<input type=hidden name=c><tr><td>` + q + send + `</td></tr><input name=d></form><input name=e></table>`},
	{name: "form closed by a div", page: `<div>` + start + `</div><input name=a>` + send + `</form><input name=b>`},
	{name: "form that ends inside a div", page: start + `<div></form><input name=a>` + send + `</div><input name=b>`},
	{name: "form that ends inside a cell", page: start + `<table><tr><td></form><input name=a></table><input name=b>` + send},
	{name: "nested form is ignored", page: start + send + `<form action=/no><input name=a></form><input name=b></form>`},
	{name: "nested form is kept", page: start + send + `<div></form><form><input name=a></form><input name=b></div>`},
	{name: "end tags that are only text", page: `<div>` + start + `</div><!-- </form> --><script>"</form>"</script>` +
		`<textarea name=a></form><input name=b></textarea><input name=c value="<form></form>">` + send},
	{name: "end tag that a broken tag swallows", page: `<div>` + start + `</div><input name=a </form><b>x</b </form>` +
		`<input name=b>` + send + `1 < 2</form><input name=c>`},
	{name: "tags in any case", page: "<TABLE><FORM\nMETHOD=POST><TR><TD><INPUT/NAME=q></TD></TR></FORM\n></TABLE><INPUT NAME=a>"},
	{name: "svg", page: `<svg><title/><form></svg><div>` + start + `</div><svg><style/><input name=a /><foreignObject>` +
		`<input name=b></foreignObject></svg>` + send + `</form><input name=c>`},
	{name: "form attribute", page: `<input name=a form=f><form id=f method=post>` + q + `<input name=b form=g><input name=c form="">` +
		`<input name=d form=none></form><form id=g><input name=e form=f></form><button form=f name=go>`},
	{name: "id that is taken", page: `<p id=f></p><form id=f method=post>` + q + `</form><input type=hidden name=a form=f>`},
	{name: "templates", page: `<template>` + start + `</form></template><div>` + start + `</div>` +
		`<template><input name=a></form></template><input name=b>` + send},
	{name: "shadow tree", page: `<div id=host><template shadowrootmode=open><form id=f method=post>` + q + `</form>` +
		`<input type=hidden name=a form=f></template></div><input type=hidden name=b form=f>`},

	// Which controls are sent.
	{name: "order and repeats", page: post + `<input name=z value=1><input name=a value=2>` + q + `<input name=z value=3>` + send},
	{name: "no name, or no value to send", page: start + `<input value=1><input name="" value=2><output name=a>3</output>` +
		`<object name=b></object><fieldset name=c></fieldset><input type=reset name=d><input type=button name=e value=4>` + send},
	{name: "disabled and read-only", page: start + `<input name=a disabled><input name=b readonly><input name=c hidden>` +
		`<select name=d disabled><option>1</select><textarea name=e disabled></textarea><div disabled><input name=f></div>` + send},
	{name: "disabled fieldsets", page: start + send + `<fieldset disabled><input name=a><legend><input name=b></legend>` +
		`<legend><input name=c></legend><fieldset disabled><legend><input name=d></legend></fieldset></fieldset>` +
		`<fieldset disabled><div><legend><input name=e></legend></div></fieldset><fieldset><input name=f></fieldset>`},
	{name: "checkboxes", page: start + `<input type=checkbox name=a checked><input type=CHECKBOX name=b>` +
		`<input type=checkbox name=c value="" checked=false><input type=checkbox name=a value=2 checked>`},
	{name: "radios", page: start + `<input type=radio name=a value=1 checked><input type=radio name=a value=2 checked>` +
		`<input type=radio name=A checked><input type=radio name=b checked><input type=radio name=b checked disabled>` +
		`<input type=radio name=c></form><form><input type=radio name=a value=3 checked>`},
	{name: "drop-downs", page: start + send + `<select name=a><option>1<option>2</select><select name=b></select>` +
		`<select name=c><option selected>1<option selected value="">2</select><select name=d><option disabled>1<option>2</select>` +
		`<select name=e><option selected disabled>1<option>2</select><select name=f><option disabled>1</select>`},
	{name: "list boxes", page: start + send + `<select name=a multiple><option selected>1<option>2<option selected>3` +
		`<option selected disabled>4</select><select name=b multiple><option>1</select><select name=c size=2><option>1</select>` +
		`<select name=d size=" 10px"><option>1</select><select name=e size=0><option>1</select><select name=f size=-3><option>1</select>` +
		`<select name=g size=3><option selected>1<option selected>2</select><select name=h size=01><option>1</select>`},
	{name: "option groups", page: start + send + `<select name=a><optgroup disabled><option>1</optgroup><optgroup><option>2</select>` +
		`<select name=b><optgroup disabled><option selected>1</optgroup><option>2</select>`},
	{name: "option text", page: start + send + "<select name=a><option label=x>\n a \t b&nbsp;<script>1</script>c </select>" +
		`<select name=b><option value=" 1 ">2</select>`},
	{name: "select with markup", page: start + `<select name=a><button name=b></button><div><option><b>1</b> 2</option></div></select>` +
		`<button name=c></button>`},
	{name: "textareas", page: start + send + "<textarea name=a>\n\n  x\r\ny\rz <b>&amp;\t</textarea><textarea name=b value=1></textarea>" +
		"<textarea name=c>x&#13;y&#13;&#10;</textarea>"},
	{name: "charset field", page: start + `<input type=hidden name=_charset_><input type=hidden name=_CHARSET_ value=x>` +
		`<input name=_charset_ value=y>` + send},
	{name: "dirname", page: post + `<input name=q dirname=q.dir><div dir=rtl><input name=a dirname=ad><input name=b type=tel dirname=bd>` +
		`<textarea name=c dir=ltr dirname=cd></textarea><input name=d type=number dirname=dd></div><input dirname=ed>` +
		`<input name=f dir=auto value="1 &#1488;" dirname=fd><p dir=auto><b dir=ltr>x</b>&#1575;<input name=g dirname=gd></p>` +
		`<input name=h type=hidden dirname=hd><input name=i disabled dirname=id>` + send},
	{name: "file input", page: start + `<input type=file name=a value=x>`},

	// What the types make of their values.
	{name: "text", page: inputs("text", " a&#10;b&#13;c ") + `<input name=a type=unknown value="1&#10;2">` +
		`<input name=b type=password value=" 1&#10;2"><input name=c type=hidden value=" 1&#10;2&#13;3">`},
	{name: "url and email", page: inputs("url", " http://a.test/&#10;x ") + `<input name=a type=email value=" a@b.test ">` +
		`<input name=b type=email multiple value=" a@b.test , c@d.test,">`},
	{name: "number", page: inputs("number", "1", "-1.50", ".5", "1.", "+1", "1e3", " 1", "1,5", "0x10", "1e999", "NaN", "007")},
	{name: "range", page: ranges("", "value=x", "value=200", "value=-1", "min=1 max=4", "min=5 max=2", "min=0 step=10 value=25",
		"min=0 max=1 step=0.1 value=0.35", "min=0 max=10 step=4 value=10", "step=any value=1.25", "value=2.5",
		"min=-10 max=-5", "min=0 step=0 value=1.4")},
	{name: "color", page: inputs("color", "", "#AbCdEf", "#12", "123456")},
	{name: "date", page: inputs("date", "2024-02-29", "2023-02-29", "2024-2-1", "0000-01-01", "12345-01-01", "2024-13-01", "today")},
	{name: "month", page: inputs("month", "2024-12", "2024-13", "2024-00", "2024-12-01")},
	{name: "week", page: inputs("week", "2020-W53", "2021-W53", "2021-W00", "2021-w01")},
	{name: "time", page: inputs("time", "09:05", "9:05", "24:00", "09:05:00", "09:05:60", "09:05:01.120")},
	{name: "local date and time", page: inputs("datetime-local",
		"2024-01-02 03:00", "2024-01-02T03:00:00", "2024-01-02T03:04:10.000", "2024-01-02T03:04:00.120", "2024-01-02T03:04Z")},

	// Values that are entered.
	{name: "choices", page: start + `<input type=radio name=a value=1 checked><input type=checkbox name=b value=1 checked data-choose>` +
		`<input type=radio name=a value=2 data-choose><select name=c><option>1<option data-choose>2</select>` +
		`<select name=d multiple><option data-choose>1<option>2<option data-choose>3</select>` + send,
		set: map[string][]string{"a": {"2"}, "b": nil, "c": {"2"}, "d": {"1", "3"}}},
	{name: "checkbox with a hidden twin", set: map[string][]string{"a": {"1"}},
		page: start + `<input type=hidden name=a value=0><input type=checkbox name=a value=1 data-choose>`},

	// The button.
	{name: "default button with no name", page: start + `<button>Log in</button><button name=cancel value=1></button>`},
	{name: "default button among others", page: post + `<button type=button name=a></button><button type=RESET name=b></button>` +
		`<button type=odd name=c value=1></button>` + q + `<input type=submit name=d>`},
	{name: "default button before the form", page: `<button form=f name=a></button><form id=f method=post>` + q + send},
	{name: "button with a command", page: start + `<button commandfor=x command=close name=a></button><button name=b></button>`},
	{name: "submit input with no value", page: start + `<input type=submit name=a>`},
	{name: "second button", page: start + `<button name=a value=1></button><button name=a value=2 id=press></button>`},
	{name: "image button", page: start + `<input type=image name=a><input type=image name=b>`},
	{name: "image button with a value", page: start + `<input type=image name=a value=1>`},
	{name: "image button with no name", page: start + `<input type=image>`},
	{name: "no button", page: start + `<input type=hidden name=__EVENTTARGET><button name=a formaction=/no></button>`,
		byScript: true},
	{name: "button that overrides the form", page: `<form action=/no>` + q +
		`<button formaction=there?x=1 formmethod=POST formenctype=multipart/form-data></button>`},
	{name: "button that asks for plain text", page: start + `<button formenctype=text/plain></button>`},
	{name: "button with unknown overrides", page: parts + `<button formmethod=put></button>`},
	{name: "button with empty overrides", page: parts + `<button formaction="" formenctype=""></button>`},

	// Encodings.
	{name: "escapes", page: start + `<input type=hidden name="a b&#10;=[]" value="&#10;">`, text: "~*-._!'()+&=%/? é日😀"},
	{name: "multipart", page: parts + "<textarea name='a\"b&#10;é\\'>x\ny</textarea><input type=file name=f multiple>" +
		`<input type=hidden name=_charset_><button name=go value=1></button>`, text: `é"--`},
	{name: "plain text", page: `<form method=post enctype=TEXT/plain>` + q + "<textarea name='a=b'>x\ny&</textarea>" +
		`<input type=file name=f>` + send, text: "é +"},
	{name: "unknown enctype", page: `<form method=post enctype=application/json>` + q},
	{name: "windows-1252", charset: "iso-8859-1", text: "é€日😀", page: start + "<input type=hidden name=\xe9 value=\xfc>" +
		`<input type=hidden name=_charset_>`},
	{name: "multipart in windows-1251", charset: "cp1251", text: "чайé", page: parts + "<input type=hidden name='\xf7&eacute;'>"},
	{name: "Shift_JIS", charset: "sjis", text: "日本¥−‾é", page: start + `<input type=hidden name=_charset_>`},
	{name: "ISO-2022-JP", charset: "iso-2022-jp", text: "a日é本", page: start + `<input type=hidden name=_charset_>`},
	{name: "GBK", charset: "gb2312", text: "茶€😀", page: start + `<input type=hidden name=_charset_>`},
	{name: "accept-charset", text: "чай", page: `<form method=post accept-charset="odd, koi8-r utf-8">` + q +
		`<input type=hidden name=_charset_>`},
	{name: "unknown accept-charset", charset: "latin2", text: "ł", page: `<form method=post accept-charset=odd>` + q},
	{name: "accept-charset of UTF-16", charset: "latin1", text: "é", page: `<form method=post accept-charset=utf-16>` + q},

	// Where it goes.
	{name: "GET replaces the query", page: `<form action="find?old=1#part" enctype=multipart/form-data>` + q, text: "a b'é"},
	{name: "GET in the page's charset", charset: "latin1", page: `<form enctype=text/plain>` + q, text: "é日"},
	{name: "unknown method", page: `<form method=" post" action=/to>` + q},
	{name: "POST keeps the query", charset: "latin1", page: "<form method=post action=' ../to?a=\xe9#part '>" + q},
	{name: "base", page: `<base href=/other/><form method=post action=to>` + q},
	{name: "base and an empty action", page: `<base href=/other/><form method=post action="">` + q},
	{name: "base and a blank action", page: `<base href=/other/><form method=post action=" ">` + q},
	{name: "base and a fragment", page: `<base href=/other/><form method=post action="#">` + q},
	{name: "POST to another origin", page: `<form method=post action=OTHER/to>` + q},
	{name: "GET to another origin", page: `<form action=OTHER/to>` + q},
}

// deliberateDifferences are those that docs/logins.md lists. Each has the body that dogged sends.
var deliberateDifferences = []struct {
	formCase
	body string
}{
	{formCase{name: "constraints are not checked", page: start + `<input name=a required>` + send}, "q=tea&a="},
	{formCase{name: "a disabled default button is pressed", page: start + `<button name=a disabled></button>`}, "q=tea&a="},
	{formCase{name: "two fields need no button", page: start + `<input name=a>`}, "q=tea&a="},
	{formCase{name: "noscript counts", page: start + `<noscript><input type=hidden name=a></noscript>`}, "q=tea&a="},
	{formCase{name: "datalist", page: start + `<datalist><input type=hidden name=a></datalist>`}, "q=tea"},
	{formCase{name: "text is not wrapped", page: start + send + `<textarea name=a wrap=hard cols=3>one two</textarea>`},
		"q=tea&a=one+two"},
	{formCase{name: "only hexadecimal colours", page: inputs("color", "red", "#F0a")}, "q=tea&v=%23000000&v=%23ff00aa"},
	{formCase{name: "a control that the parser moves keeps its form", page: `<div>` + start + `</div>` +
		`<b><p><input type=hidden name=a></b>`}, "q=tea&a="},
	{formCase{name: "dirname as in the standard", page: start + `<input type=submit name=a value=1 dir=RTL dirname=ad>` +
		`<input type=submit name=b dirname=bd>`}, "q=tea&a=1&ad=rtl"},
	{formCase{name: "a range has no exponent", page: ranges("value=1e1")}, "q=tea&v=10"},
	{formCase{name: "plain text by a button's POST", page: `<form>` + q + `<button formmethod=post formenctype=text/plain></button>`,
		text: "a b"}, "q=a b\r\n"},
	{formCase{name: "the referrer policy is the default", page: `<meta name=referrer content=no-referrer>` + start}, "q=tea"},
}
