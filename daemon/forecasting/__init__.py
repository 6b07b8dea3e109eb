"""The forecasting half of the engine. It follows the measuring half, and cannot hold it up."""
