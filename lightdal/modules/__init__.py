"""LightningModules and DataModules: thin shells around the layers below."""
