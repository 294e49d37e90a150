package convert

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
)

func TestPrices(t *testing.T) {
	checkTable(t, `
		129,50 kr||129.50
		kr. 1.299,00||1299.00
		1 234,50 zł||1234.50
		99 ZŁ||99
		12 Kč||12
		499,- Kč||499
		1 299:-||1299
		1.299,- €||1299
		1.299,-- EUR||1299
		1.299,- €|.|!not grouped
		CHF 1'299.–||1299
		Fr. 12.50||12.50
		R$ 1.234,56||1234.56
		S/.49||49
		Rs.499||499
		Rs.1,299/-||1299
		Rs. 1,299||1299
		INR.1,499.00||1499.00
		₹1,23,456||123456
		1,280円||1280
		１２８０円||1280
		￥１，２８０||1280
		12,000원||12000
		Rp 25.000||25000
		د.إ 99||99
		٩٩٫٥٠٠ د.ك.||99.500
		US$5||5
		US $5.10||5.10
		5 $ US||5
		USD $5||5
		$5 CAD||5
		99 руб.||99
		99 р.||99
		12,5 TL||12.5
		K500||500
		12€50||12.50
		1 299€00||1299.00
		1.299€99|.|1299.99
		€50||50
		Php 1,299.00||1299.00
		N12,500.00||12500.00
		1200 դր.||1200
		129 лей||129
		12 000 Ks||12000
		12.50 Franken||12.50
		$.99||0.99
		USD.99||0.99
		USD -.50||-0.50
		-.50 GBP||-0.50
		-€5||-5
		€-5||-5
		– 5 kr||-5
		`+"1\u00A0234,50\u00A0zł||1234.50\n1\u2009234\u2009kr||1234\n\u200F\u200E-5\u00A0\u200F₪||-5", Decimal)
}

func TestWhatIsNotOnePriceFails(t *testing.T) {
	for text := range strings.SplitSeq("1.2k|500K|$5M|5 M€|K€ 5|5 k$|5 B$|12 B R$|5 tkr|5 TEUR|3万円|3만원|₹5 L|₹5 Cr|5 тыс. руб.|5 mln zł|50p|"+
		"$1,280|1,799 €|151.280円|151,280 JPY|1,280 ¥|1.299 kr|₹.499|Rs .499|INR.499|R.50|CHF -.50|-,50 €|€ - 5|5 €-|5.00-|($5)|--5|"+
		"$5 $7|5–7 €|5 €/kg|12€5|12€500|12€ 50|2 €50|12,5€50|12.50€99|12€50€|12$50|5 N|5 som|12⁹⁹|1½|1 20 500|5\n100|1,23,456,789|12 kg|12 Kg|5 km|5 ft|Top 10|ab 5 €|5.|1e5|kr", "|") {
		if got, err := Decimal(text, ""); err == nil {
			t.Errorf("%q gives %s", text, got)
		}
	}
	checkTable(t, `
		1.299 kr||1299
		KD 1.250||!give the decimal mark
		1,250 TND||!give the decimal mark`, func(text, mark string) (string, error) {
		n, err := Integer(text, mark)
		return fmt.Sprint(n), err
	})
}

func checkDates(t *testing.T, table string) {
	t.Helper()
	checkTable(t, table, func(text, format string) (string, error) {
		moment, err := Date(text, format)
		return moment.String(), cmp.Or(CheckFormat(format), err)
	})
}

func TestDaysInManyLanguages(t *testing.T) {
	for text := range strings.SplitSeq("3. März 2030|So., 3. Mrz. 2030|am 3. MÄRZ 2030|le 3 mars 2030|3 de marzo de 2030|"+
		"mar, 3 mar 2030|3 de março de 2030|3 марта 2030 г.|3 березня 2030 року|3 marca 2030 r.|3. března 2030|3. 3. 2030|"+
		"2030. március 3.|2030. 03. 03.|2030. gada 3. marts|2030 m. kovo 3 d.|3. maaliskuuta 2030|3 ΜΑΡΤΙΟΥ 2030|"+
		"3 Mart 2030 Pazar|3:e mars 2030|2030年3月3日|２０３０年３月３日（日）|令和12年3月3日|民國119年3月3日|2030년 3월 3일|"+
		"ngày 3 tháng 3 năm 2030|Sunday the 3rd of March, 2030|03/Mar/2030|03MAR2030", "|") {
		checkDates(t, text+"||2030-03-03")
	}
	checkDates(t, `
		3 listopad 2030||!differs from language to language
		3 listopada 2030|%d %B %Y|!differs from language to language
		3 lip 2030||!differs from language to language
		niedziela, 3 listopada 2030||2030-11-03
		četvrtak, 3. listopada 2030.||2030-10-03
		03/04/2030||!day or its month first
		Fri 25-04-2030 10:00||!day or its month first
		3.3.30||!not a date
		30年3月3日||!not a date
		۱۴۰۸/۱۲/۱۲||!not a date
		Mer. 1 Okt 2030||!not a date
		March 2030||!not a date
		3-5 March 2030||!not a date
		1st Friday of March 2030||!not a date
		before 3 March 2030||!the word "before"
		31 avril 2030||!no such day
		3 March 2030`+strings.Repeat(" .", 200)+`||!at most 300 bytes`)
}

func TestTimesOfDay(t *testing.T) {
	checkDates(t, `
		May 18, 2030 at 8:30 pm||2030-05-18T20:30:00
		8pm on May 18, 2030||2030-05-18T20:00:00
		18 May 2030 - 12.05 a.m.||2030-05-18T00:05:00
		1er mars 2030 à 10h30||2030-03-01T10:30:00
		1 mars 2030 à 10 h||2030-03-01T10:00:00
		3.3.2030, 10.30 Uhr||2030-03-03T10:30:00
		3 mars 2030 kl.10.30||2030-03-03T10:30:00
		3 de marzo de 2030 a las 8:30 p. m.||2030-03-03T20:30:00
		10:30, 3 марта 2030||2030-03-03T10:30:00
		2030年3月3日 午後3時||2030-03-03T15:00:00
		2030年3月3日(日) 午後0時半||2030-03-03T12:30:00
		2030年3月3日星期日中午1:30||2030-03-03T13:30:00
		2030년 3월 3일 오후 3시 5분||2030-03-03T15:05:00
		2030. 3. 3. 오전 12:05||2030-03-03T00:05:00
		2030. március 3. du. 3:05||2030-03-03T15:05:00
		2030年3月3日 晚上12点||!no such day or time
		3 March 2030 13:00 am||!no such day or time
		3 March 2030 24:00||!no such day or time
		12:30 am 3. März 2030||!English or German
		March 3, 2030 8:30p||!not a date
		3 mars 2030 8:30 e.h.||!not a date
		3 March 2030 10:00-11:00||!a second time
		3 March 2030 20:00-02:00||!a second time
		2030-03-03 10:00-11:00||!a second time
		3 March 2030 10:00 - 11:00||!not a date
		2030-03-03-05:00||!not a date`)
}

func TestZones(t *testing.T) {
	checkDates(t, `
		Fri, 08 Mar 2030 10:00:00 EST||2030-03-08T10:00:00-05:00
		Fri Mar  8 10:00:00 PST 2030||2030-03-08T10:00:00-08:00
		8. März 2030 um 10:00 Uhr MEZ||2030-03-08T10:00:00+01:00
		8 March 2030 10:00 (GMT+2)||2030-03-08T10:00:00+02:00
		8 mars 2030 10:00 UTC−3:30||2030-03-08T10:00:00-03:30
		2030-03-08 10:00:00.25+02||2030-03-08T10:00:00.25+02:00
		2030-03-08 10:00-05:00||2030-03-08T10:00:00-05:00
		20300308T100000Z||2030-03-08T10:00:00Z
		2030-03-08 10:00:00 +0800 CST||2030-03-08T10:00:00+08:00
		Fri Mar 08 2030 10:00:00 GMT+0100 (Central European Time)||2030-03-08T10:00:00+01:00
		8:30 p.m. ET Jan. 8, 2030||2030-01-08T20:30:00-05:00
		July 8, 2030 8:30 PM ET||2030-07-08T20:30:00-04:00
		March 10, 2030 2:30 AM ET||!no such day or time
		Nov 3, 2030 1:30 AM ET||!came twice
		8 Mar 2030 10:00 CST||!the zone CST
		8 Mar 2030 10:00 IST||!the zone IST
		8 Mar 2030 10:00 PET||!the zone PET
		8 Mar 2030 10:00 +2500||!no zone is at
		8 Mar 2030 10:00 Eastern||!the word "Eastern"`)
}

func TestFormats(t *testing.T) {
	checkDates(t, `
		08/03/2030 10:00 EST|%d/%m/%Y %H:%M %Z|2030-03-08T10:00:00-05:00
		08/03/2030 10:00 GMT+2|%d/%m/%Y %H:%M %z|2030-03-08T10:00:00+02:00
		08/03/2030 10:00 CST|%d/%m/%Y %H:%M %Z|!the zone CST
		08/03/2030 10:00 XYZ|%d/%m/%Y %H:%M MST|!of the format
		08/03/2030 10:00 CST|%d/%m/%Y %H:%M CST|2030-03-08T10:00:00
		8/3/2030 10:00 (-0200)|%d/%m/%Y %H:%M (%z)|2030-03-08T10:00:00-02:00
		vendredi 8 févr. 69|%A %d %b %y|1969-02-08
		Stand: 8. März 68|Stand: %d. %B %y|2068-03-08
		2030_03_08 8:05:01.5 pm|%Y_%m_%d %I:%M:%S %p|2030-03-08T20:05:01.5
		2030112|%Y%m%d|!of the format
		30/2/2030|%d/%m/%Y|!no such day`)
}
