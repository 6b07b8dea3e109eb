"""The study of the reservoir paper: four algorithms by three ways of selecting factors."""
