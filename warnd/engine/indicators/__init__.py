"""The numbers that rules can use. Start at `catalogue`, which names them all.

`rain` holds the indicators of rain, built on `engine.windows` and on `tanks`. `soil`,
`shaking` and `susceptibility` are ground conditions.
"""
