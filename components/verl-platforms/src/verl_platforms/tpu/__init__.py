"""Google's TPUs, through torch_tpu."""
