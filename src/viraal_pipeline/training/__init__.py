"""The one training loop, VAT and augmentation."""
