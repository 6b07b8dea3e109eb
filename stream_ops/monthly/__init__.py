"""What the models of reservoir slopes read, made from windows on the monthly grid."""
