"""A fitted pipeline that can be saved and applied to new data. It needs neither Hydra nor MLflow."""

from owbench.model.model import Assessment, Model, load_model

__all__ = ["Assessment", "Model", "load_model"]
