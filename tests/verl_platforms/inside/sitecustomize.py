"""For the processes that Ray and torchrun start. Collecting garbage less often shortens verl's import."""

import gc

gc.set_threshold(200_000)
