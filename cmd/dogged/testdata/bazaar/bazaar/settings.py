"""A project that uses every feature which the add-on promises to keep. It knows nothing of dogged."""

SPIDER_MODULES = ["bazaar.spider"]
TELNETCONSOLE_ENABLED = False
LOG_LEVEL = "INFO"
CONCURRENT_REQUESTS = CONCURRENT_REQUESTS_PER_DOMAIN = 8
DOWNLOADER_MIDDLEWARES = {"bazaar.parts.CountTries": 100}
ITEM_PIPELINES = {
    "scrapy.pipelines.files.FilesPipeline": 1,
    "scrapy.pipelines.images.ImagesPipeline": 2,
    "bazaar.parts.SlowPipeline": 3,
}
FILES_STORE, IMAGES_STORE, IMAGES_THUMBS = "out/files", "out/images", {"small": (4, 4)}

FEEDS = {
    "out/all.json": {"format": "json", "indent": 2, "encoding": "utf-8"},
    "out/all.xml": {"format": "xml"},
    "out/%(name)s.csv": {
        "format": "csv",
        "item_classes": ["bazaar.parts.Product"],
        "encoding": "utf-8-sig",
        "item_export_kwargs": {"delimiter": ";"},
    },
    "out/reviews.csv": {
        "format": "csv",
        "item_classes": ["bazaar.parts.Review"],
        "fields": {"text": "Text", "product": "Product"},
        "encoding": "utf-16",
    },
    "out/batch-%(batch_id)03d.jsonl": {"format": "jsonlines", "batch_item_count": 25},
}
