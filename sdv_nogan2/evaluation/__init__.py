"""Scores of a synthetic table against real rows. Takes DataFrames, whatever made them."""

from sdv_nogan2.evaluation.evaluator import SCORES, Evaluator, evaluate
from sdv_nogan2.evaluation.ks import KSResult, multivariate_ks
from sdv_nogan2.evaluation.sdmetric import MultivariateKS

__all__ = ["SCORES", "Evaluator", "KSResult", "MultivariateKS", "evaluate", "multivariate_ks"]
