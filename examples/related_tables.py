"""Customers, their orders and the lines of those, with a public list of products."""

import numpy as np
import pandas as pd

from sdv_nogan2 import NoGAN2MultiTableSynthesizer, detect_metadata

rng = np.random.default_rng(0)
products = pd.DataFrame({"product_id": np.arange(40), "price": (1 + rng.gamma(2, 8, 40)).round(2)})
joined = pd.Timestamp("2022-01-01") + pd.to_timedelta(rng.integers(700, size=300), "D")
customers = pd.DataFrame({"customer_id": np.arange(300), "joined": joined})
orders = pd.DataFrame({"order_id": np.arange(900), "customer_id": rng.integers(300, size=900)})
orders["placed"] = joined[orders.customer_id] + pd.to_timedelta(rng.integers(300, size=900), "D")
lines = pd.DataFrame({"order_id": orders.order_id.repeat(rng.integers(1, 5, 900)).to_numpy()})
lines["product_id"] = rng.integers(40, size=len(lines))
lines["price"] = products.price.to_numpy()[lines.product_id]
orders["total"] = lines.groupby("order_id").price.sum().round(2)
data = {"products": products, "customers": customers, "orders": orders, "lines": lines}

synthesizer = NoGAN2MultiTableSynthesizer(detect_metadata(data), keep_tables=["products"])
synthesizer.fit(data)
sample = synthesizer.sample_scale(1.0)

print(synthesizer.get_rules().to_string(index=False))
print(sample["lines"].merge(sample["orders"]).merge(sample["customers"]).head(10).to_string(index=False))
