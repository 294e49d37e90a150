// samples returns texts that Intl writes in each locale, as [kind, locale, text, value]. A text that must fail has no value.
function samples(locales) {
	const all = [];
	for (const locale of Intl.DateTimeFormat.supportedLocalesOf(locales)) {
		for (const [kind, options, length] of [
			["date", { dateStyle: "full" }, 10],
			["date", { day: "numeric", month: "short", year: "numeric", weekday: "short" }, 10],
			["date", { dateStyle: "medium", timeStyle: "medium" }, 19],
			["date", { dateStyle: "long", timeStyle: "long", timeZone: "Etc/GMT-2" }, 25],
			["rare date", { dateStyle: "long", timeStyle: "medium", hourCycle: "h12" }, 19],
			["rare date", { dateStyle: "full", timeStyle: "full", timeZone: "Etc/GMT-2" }, 25],
			["rare date", { day: "2-digit", month: "2-digit", year: "numeric" }, 10],
			["rare date", { dateStyle: "short" }, 10],
		]) {
			const format = new Intl.DateTimeFormat(locale, { timeZone: "UTC", ...options });
			for (let month = 0; month < 12; month++) {
				const wall = new Date(Date.UTC(2030, month, [3, 1, 22][month % 3], 2 * month, 30, 15));
				const value = wall.toISOString().replace(".000Z", "+02:00").slice(0, length);
				all.push([kind, locale, format.format(wall - (options.timeZone ? 7200e3 : 0)), value]);
			}
		}
		const region = new Intl.Locale(locale).maximize().region;
		const own = { PL: "PLN", CZ: "CZK", SE: "SEK", NO: "NOK", DK: "DKK", HU: "HUF", RO: "RON", RU: "RUB", UA: "UAH", TR: "TRY" };
		for (const currency of [own[region] ?? "GBP", "EUR", "USD", "JPY", "CNY", "KRW", "INR", "BRL", "CHF", "AED", "KWD"]) {
			for (const currencyDisplay of ["symbol", "narrowSymbol", "code"]) {
				const format = new Intl.NumberFormat(locale, { style: "currency", currency, currencyDisplay });
				const digits = format.resolvedOptions().maximumFractionDigits;
				for (const n of [1234567.25, -12.25, 1280]) all.push(["price", locale, format.format(n), n.toFixed(digits)]);
			}
			const format = new Intl.NumberFormat(locale, { style: "currency", currency, notation: "compact" });
			for (const n of [12e3, 12e4, 12e6, 12e9, 12e12]) {
				if (format.formatToParts(n).some(part => part.type === "compact")) all.push(["multiplied", locale, format.format(n), ""]);
			}
			all.push(["range", locale, new Intl.NumberFormat(locale, { style: "currency", currency }).formatRange(5, 100), ""]);
		}
	}
	return all;
}
