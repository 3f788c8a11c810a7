goal: Add the red mug to the basket, open Basket and tap Pay
allow: [money]
expect: Order placed
