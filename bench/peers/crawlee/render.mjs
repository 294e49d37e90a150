// The shop's application in Crawlee and Playwright: node render.mjs URL PAGES TABS CHROMIUM
import { writeFileSync } from 'node:fs';

const [url, pages, tabs, chromium] = process.argv.slice(2);
process.env.CRAWLEE_STORAGE_DIR = '.dogged';
process.env.CRAWLEE_LOG_LEVEL = 'WARNING';
const { PlaywrightCrawler, Dataset } = await import('@crawlee/playwright');

const crawler = new PlaywrightCrawler({
  minConcurrency: Number(tabs),
  maxConcurrency: Number(tabs),
  launchContext: { launchOptions: { executablePath: chromium } },
  browserPoolOptions: { useFingerprints: false },
  async requestHandler({ page, request, pushData }) {
    await page.waitForSelector('.sku');
    await pushData({ url: request.url, name: await page.textContent('h1') });
  },
});
await crawler.run(Array.from({ length: pages }, (_, i) => `${url}shop/app/7?n=${i + 1}`));
const { items } = await Dataset.getData();
writeFileSync('out.jsonl', items.map((item) => JSON.stringify(item) + '\n').join(''));
