"""Finding the arguments of a trigger, with a learned head that needs no parser."""
