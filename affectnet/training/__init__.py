"""The LightningModule, its optimiser, and what keeps a run safe and visible."""
