// The functions that dogged calls in a page. The file is evaluated anew for each call, so the page can neither see nor change it.
// A selector is {css} or {xpath}.
(() => {
  function all({ css, xpath }) {
    if (css) return [...document.querySelectorAll(css)];
    const result = document.evaluate(xpath, document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    return Array.from({ length: result.snapshotLength }, (_, i) => result.snapshotItem(i))
      .map(node => node instanceof Element ? node : node.ownerElement || node.parentElement).filter(Boolean);
  }

  const isVisible = e => e.getClientRects().length > 0 && getComputedStyle(e).visibility != "hidden";
  const isDisabled = e => e.matches(":disabled") || e.closest("[aria-disabled=true], .disabled") != null;

  // target returns the element to act on, or why there is none. Sites often hide a select or a checkbox behind one of their own making.
  function target(selector) {
    const matches = all(selector);
    const visible = matches.some(isVisible) ? matches.filter(isVisible) : matches.filter(e => e.matches("select, [type=checkbox], [type=radio]"));
    return visible.find(e => !isDisabled(e)) || (visible.length ? "it is disabled" : matches.length ? "it is hidden" : "nothing matches");
  }

  // scroller returns the element that scrolls the page's content.
  function scroller(selector) {
    const scrolls = e => e.scrollHeight > e.clientHeight + 1 && /auto|scroll/.test(getComputedStyle(e).overflowY);
    const page = document.scrollingElement || document.documentElement;
    if (selector) {
      let e = all(selector)[0];
      while (e && e != document.body && !scrolls(e)) e = e.parentElement;
      return e && e != document.body ? e : page;
    }
    const range = e => e.scrollHeight - e.clientHeight;
    return [...document.querySelectorAll("body, body *")].filter(e => e.clientWidth > innerWidth / 3 && scrolls(e))
      .reduce((best, e) => range(e) > range(best) ? e : best, page);
  }

  function hash(text) {
    let a = 0, b = 0;
    for (let i = 0; i < text.length; i++) {
      a = Math.imul(a, 31) + text.charCodeAt(i) | 0;
      b = Math.imul(b ^ text.charCodeAt(i), 16777619);
    }
    return `${text.length} ${a} ${b}`;
  }

  // content returns what tells a row from the others, and nothing for a blank one. A list also moves and restyles its rows, and
  // swaps their images as they come into view, so those do not count.
  function content(row) {
    const text = row.textContent.trim(), telling = text ? /^(href|value|id|data-.*(id|key|sku|code))$/ : /^(href|value|src|alt|data-.*)$/;
    return text + [row, ...row.querySelectorAll("*")]
      .flatMap(e => [...e.attributes].filter(a => telling.test(a.name) && (a.name != "id" || e == row)).map(a => " " + a.value)).join("");
  }

  // rows returns the matches of each selector that are inside no other match. A lone match holds a list rather than being in one.
  function rows(selectors) {
    const lists = selectors.map(selector => {
      try {
        const found = all(selector).flatMap(e => e.tagName == "TABLE" ? [...e.tBodies].flatMap(body => [...body.rows]) : e);
        return found.length > 1 || selector.isList ? found.filter(e => !e.matches("[aria-busy=true]") && content(e)) : [];
      } catch (error) {
        if (selector.isNamed) throw error;
        return [];
      }
    });
    const matched = new Set(lists.flat()), seen = new Set();
    const isInner = e => e.parentElement && (matched.has(e.parentElement) || isInner(e.parentElement));
    return lists.map(list => list.filter(e => !isInner(e) && !seen.has(e) && seen.add(e)));
  }

  // keys numbers the rows that are alike.
  function keys(list) {
    const counts = new Map();
    return list.map(row => hash(content(row))).map(id => `${id} ${counts.set(id, (counts.get(id) || 0) + 1).get(id)}`);
  }

  return {
    // state says whether a step can begin, and if not, why.
    state(selector, onlyPresence) {
      if (document.readyState != "complete") return "the page is loading";
      if (!selector) return "";
      if (onlyPresence) return all(selector).length ? "" : "nothing matches";
      const found = target(selector);
      return found instanceof Element ? "" : found;
    },

    // aim returns where to click with the mouse. If something else is in the way there, it clicks by itself and returns nothing.
    aim(selector) {
      const e = target(selector);
      e.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
      for (const opener of [e.closest("a[target]"), e.form]) if (opener?.target) opener.target = "_self";
      const box = e.getClientRects()[0], x = box?.left + box?.width / 2, y = box?.top + box?.height / 2;
      if (box && e.contains(document.elementFromPoint(x, y))) return [x, y];
      e.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true, composed: true }));
      return [];
    },

    focus(selector) {
      target(selector).focus();
      return "";
    },

    // prepare returns "type" if the text has to be typed, nothing if it has been set, or else an error.
    prepare(selector, text) {
      const e = target(selector);
      if (e.readOnly || !e.isContentEditable && !e.matches("textarea, input:not([type=checkbox], [type=radio], [type=file], [type=submit])")) {
        return "no text can be typed into it";
      }
      e.focus();
      if (!/^(date|time|month|week|datetime-local|color|range)$/.test(e.type)) {
        e.select ? e.select() : getSelection().selectAllChildren(e);
        return "type";
      }
      Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(e, text); // React watches the element's own setter
      for (const type of ["input", "change"]) e.dispatchEvent(new Event(type, { bubbles: true }));
      return e.value == text ? "" : `the text is no ${e.type} as HTML writes one`;
    },

    select(selector, text) {
      const e = target(selector);
      if (e.tagName != "SELECT") return "it is no <select>; click it, and then click the option";
      const options = [...e.options], option = options.find(o => o.label.trim() == text) || options.find(o => o.value == text);
      if (!option) return "it has no such option, but " + options.slice(0, 10).map(o => JSON.stringify(o.label)).join(", ");
      option.selected = true;
      for (const type of ["input", "change"]) e.dispatchEvent(new Event(type, { bubbles: true }));
      return "";
    },

    // scroll goes down by most of a screen, and reports whether that moved anything.
    scroll(selector) {
      const e = scroller(selector), before = e.scrollTop;
      e.scrollBy({ top: Math.min(e.clientHeight, innerHeight) * 0.8, behavior: "instant" });
      return e.scrollTop > before;
    },

    // look returns the keys of each selector's rows, and the state of the whole page.
    look: selectors => ({ keys: rows(selectors).map(keys), text: hash(document.body.textContent), elements: document.body.querySelectorAll("*").length }),

    // copy returns the HTML of the rows that have some keys, and of the elements around each list.
    copy: (selectors, wanted) => rows(selectors).map((list, i) => {
      const want = new Set(wanted[i]), copy = { rows: {}, open: "", close: "" };
      keys(list).forEach((key, at) => { if (want.has(key)) copy.rows[key] = list[at].outerHTML.toWellFormed(); });
      for (let e = list[0]?.parentElement; e && e != document.body; e = e.parentElement) {
        copy.open = `<${e.localName}${[...e.attributes].map(a => ` ${a.name}="${a.value.replace(/&/g, "&amp;").replace(/"/g, "&quot;")}"`).join("")}>` + copy.open;
        copy.close += `</${e.localName}>`;
      }
      return copy;
    }),

    // read returns the page's HTML once it is ready. It removes <noscript> elements, which handlers would mistake for content.
    // If the page's URL has changed, it sets <base> so that links resolve as in the browser. It puts a comment before each list
    // of rows. It does all that in an inert copy, because the page may have to run on.
    read(waitFor, limit, url, selectors, mark) {
      if (document.readyState == "loading" || !waitFor && document.readyState != "complete") return {};
      if (waitFor && !(waitFor.css ? document.querySelector(waitFor.css) :
        document.evaluate(waitFor.xpath, document, null, XPathResult.BOOLEAN_TYPE).booleanValue)) return {};
      const copy = document.cloneNode(true), lists = rows(selectors);
      if (lists.length) {
        const originals = [...document.querySelectorAll("*")], copies = copy.querySelectorAll("*");
        lists.forEach((list, i) => {
          const comment = copy.createComment(mark + i);
          list.length ? copies[originals.indexOf(list[0])].before(comment) : copy.body.prepend(comment);
        });
      }
      copy.querySelectorAll("noscript").forEach(n => n.remove());
      if (document.baseURI != url) (copy.querySelector("base[href]") || copy.head.appendChild(copy.createElement("base"))).href = document.baseURI;
      const html = ((document.doctype ? "<!doctype html>" : "") + copy.documentElement.outerHTML).slice(0, limit + 1).toWellFormed();
      return { html, url: location.href, keys: lists.map(keys) };
    },

    showsLogin: field => document.querySelector("input[type=password i]") != null && all(field).length > 0,

    storage: () => JSON.stringify({ origin: location.origin, local: { ...localStorage }, session: { ...sessionStorage } }),
  };
})()
