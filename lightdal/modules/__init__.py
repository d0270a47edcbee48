"""LightningModules and DataModules: thin shells around the layers below."""

__all__: list[str] = []
