"""Studies that compare ways of forecasting, and their reports. Serving never imports this."""
