# For the simulated shop: printf open-sesame | fleetctl secret set SHOP_PASSWORD
name: checkout
goal: Sign in and add the blue mug to the basket
app: {android: com.example.shop, harmonyos: com.example.hm}
inputs:
  user: qa@example.com
  password: {secret: SHOP_PASSWORD, description: the account's password}
expect:
  - text: Basket (1)
  - no_text: Out of stock
