"""How four of the files here were made: with sdv_nogan2 at commit 6982a28 first on the path, and SDV 2."""

from pathlib import Path

import numpy as np
from rdt.transformers import AnonymizedFaker, GaussianNormalizer, OneHotEncoder
from sdv import cag

from sdv_nogan2 import BetaIPFSynthesizer, NoGAN2Synthesizer
from tests.synthesizers.support import Total, describe, fit, people, ruled

HERE = Path(__file__).parent

constraints = [
    Total(),
    cag.Inequality("pay", "cap"),
    cag.Range("low", "middle", "high"),
    cag.FixedCombinations(["town", "tier"]),
    cag.FixedIncrements("packs", 6),
    cag.OneHotEncoding(["is_a", "is_b", "is_c"]),
]
fit(NoGAN2Synthesizer, ruled(600), constraints=constraints).save(HERE / "constraints_format_1.pkl")

frame = people(600).assign(who="someone", email=[f"u{i}@example.org" if i % 4 else None for i in range(600)])
synthesizer = NoGAN2Synthesizer(describe(frame, who="name", email="email"))
synthesizer.auto_assign_transformers(frame)
synthesizer.update_transformers(
    {"group": OneHotEncoder(), "pay": GaussianNormalizer(), "who": AnonymizedFaker("color", "hex_color")}
)
synthesizer.fit(frame)
synthesizer.save(HERE / "transformers_format_1.pkl")

frame = people(600).assign(fee=np.random.default_rng(0).gamma(3, 900, 600).round(2))
frame["cost"] = (frame.pay + frame.fee).round(2)
totals = {"group": {"a": 100, "b": 300, "c": 100, "d": 100}, "age": {"20-64": 0.9, "70+": 0.1}}
synthesizer = BetaIPFSynthesizer(describe(frame), marginals=totals)
synthesizer.fit(frame, sample_weight=np.where(frame.member, 4.0, 1.0))
synthesizer.save(HERE / "totals_format_1.pkl")

synthesizer = NoGAN2Synthesizer(describe(frame), privacy=0.7)
synthesizer.add_constraints([cag.Inequality("pay", "cost")])
synthesizer.save(HERE / "unfitted_format_1.pkl")
