package charset

import (
	"encoding/binary"
	"unicode/utf8"
)

// byteForm is what a text's bytes say about its charset.
type byteForm uint8

const (
	onlyASCII byteForm = iota
	validUTF8          // and not only ASCII
	notUTF8
)

func formOf(text []byte) byteForm {
	switch text = skipASCII(text); {
	case len(text) == 0:
		return onlyASCII
	case utf8.Valid(text):
		return validUTF8
	}
	return notUTF8
}

// skipASCII returns text from its first byte that is not ASCII.
func skipASCII(text []byte) []byte {
	const highBits = 0x8080808080808080
	word := binary.LittleEndian
	for len(text) >= 32 &&
		(word.Uint64(text)|word.Uint64(text[8:])|word.Uint64(text[16:])|word.Uint64(text[24:]))&highBits == 0 {
		text = text[32:]
	}
	for len(text) > 0 && text[0] < utf8.RuneSelf {
		text = text[1:]
	}
	return text
}

// mostlyUTF8 reports whether a text with invalid bytes has at least as many characters that are valid UTF-8 beyond ASCII.
// Text in another charset has few of those, since each takes a lucky run of bytes.
func mostlyUTF8(text []byte) bool {
	valid, invalid := 0, 0
	for rest := skipASCII(text); len(rest) > 0; {
		_, size := utf8.DecodeRune(rest)
		switch at := len(text) - len(rest); {
		case size == 1:
			invalid++
			// A character that was cut short is one fault.
			for size < min(len(rest), utf8.UTFMax-1) && !utf8.RuneStart(rest[size]) {
				size++
			}
		case at == 0 || !isLikelyLuck(text[at-1], rest[0]):
			valid++
		}
		rest = skipASCII(rest[size:])
	}
	return valid >= invalid
}

// isLikelyLuck reports whether a character that starts with the byte lead would put another script at the end of a Latin word.
// That is how a last letter and a quotation mark in Windows-1252, as in „groß“, read as UTF-8.
func isLikelyLuck(before, lead byte) bool {
	latinOrPunctuation := lead <= 0xC5 || lead == 0xE1 || lead == 0xE2 || lead >= 0xEF
	return 'a' <= before|0x20 && before|0x20 <= 'z' && !latinOrPunctuation
}
