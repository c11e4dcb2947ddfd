import numpy as np
import pandas as pd
from sdv.metadata import Metadata

from sdv_nogan2 import NoGAN2MultiTableSynthesizer
from sdv_nogan2.model.related.detection import detect_tables


def shop(n_customers=300, seed=0):
    """Customers, their orders, and lines that also point to products."""
    rng = np.random.default_rng(seed)
    customers = pd.DataFrame(
        {"customer_id": [f"C-{n:06}" for n in rng.choice(10**6, n_customers, replace=False)]}
    )
    customers["signed_up"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(
        rng.integers(900, size=n_customers), "D"
    )
    customers["left"] = customers.signed_up + pd.to_timedelta(rng.integers(30, 900, n_customers), "D")
    customers["tier"] = rng.choice(["basic", "gold"], n_customers)
    products = pd.DataFrame({"product_id": np.arange(500, 560), "price": (rng.gamma(2, 10, 60) + 1).round(2)})
    products["kind"] = rng.choice(["plain", "fancy"], 60)

    buyers = customers.loc[customers.index.repeat(rng.poisson(np.where(customers.tier == "gold", 5, 1.5)))]
    waits = pd.to_timedelta(
        (rng.random(len(buyers)) * (buyers.left - buyers.signed_up).dt.days).astype(int), "D"
    )
    orders = pd.DataFrame({"customer_id": buyers.customer_id, "placed": buyers.signed_up + waits})
    orders = orders.reset_index(drop=True).assign(order_id=np.arange(len(orders)) + 10_000)

    rows = np.repeat(np.arange(len(orders)), rng.integers(1, 5, len(orders)))
    likes_fancy = rng.random(len(rows)) < np.where(buyers.tier.to_numpy()[rows] == "gold", 0.8, 0.2)
    fancy, plain = (
        rng.choice(products.index[products.kind == kind], len(rows)) for kind in ("fancy", "plain")
    )
    bought = products.loc[np.where(likes_fancy, fancy, plain)].reset_index(drop=True)
    lines = pd.DataFrame({"order_id": orders.order_id.to_numpy()[rows], "product_id": bought.product_id})
    lines = lines.assign(unit_price=bought.price, units=rng.integers(1, 15, len(rows)))
    lines["amount"] = (lines.unit_price * lines.units).round(2)
    orders["total"] = lines.amount.groupby(rows).sum().round(2)
    orders["tax"] = (orders.total * 0.2).round(2)
    return {"customers": customers, "products": products, "orders": orders, "lines": lines}


def metadata_of(tables):
    return Metadata.load_from_dict(detect_tables(tables))


def fitted(tables, metadata=None, **arguments):
    synthesizer = NoGAN2MultiTableSynthesizer(metadata or metadata_of(tables), **arguments)
    synthesizer.fit(tables)
    return synthesizer


def assert_same(first, second):
    assert first.keys() == second.keys()
    for name in first:
        pd.testing.assert_frame_equal(first[name], second[name])
