"""The contract between a proposal and its approval, which alone has authority."""
