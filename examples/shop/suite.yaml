# From the repository's root:
#   fleetd run --sim 2 --sim-harmony 2 --junit junit.xml --report report examples/shop/suite.yaml
name: shop
app: {android: com.example.shop, harmonyos: com.example.hm}
matrix: {platform: [android, harmonyos]}
reset: clear_data
setup: flows/sign-in.json
inputs:
  user: qa@example.com
  password: open-sesame   # the simulator's. For a real one, write {secret: SHOP_PASSWORD}
allow: [credentials]      # to sign in
timeout: 3m
cases:
  - name: search
    flow: flows/search.json
    rows: data/queries.csv
    expect: [{text: "${found}"}, {no_text: "${not_found}"}]
    tags: [smoke]
  - name: wrong-password
    flow: flows/wrong-password.json
    setup: none
  - tasks/*.yaml
