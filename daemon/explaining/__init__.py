"""Why a Temporal Fusion Transformer forecast what it did, for people."""
