"""Each method's picture of one result: a module with `draw(result, assessment)`."""
