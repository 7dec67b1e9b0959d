"""The untrusted side: one conversation with a model. It is launched, and never imported."""
