"""The checks of scripts/check-clients."""
