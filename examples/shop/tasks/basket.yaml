goal: Add the blue mug to the basket
expect: Basket (1)
tags: [smoke]
