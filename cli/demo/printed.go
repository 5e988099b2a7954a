package demo

// These are what the stand-ins seem to have printed.
const (
	claudeAsking = `* The login test passes, and the version is 2.4.0-next.1.
  Bash command
    npm publish --access public --tag next
  Do you want to proceed?
  > 1. Yes
    2. No, and say what to do instead`
	claudeBusy = `* I will run the migration and the tests.
* Bash(node migrate.js)
    Running in the background
* Bash(npm test)
    Running (2m 04s)`
	codexDone = `* The cart now keeps its coupon across a reload.
  Changed src/cart.ts and src/cart.test.ts.
  All 212 tests pass.
>`
	migrateOutput = `applying 0041_orders_index ... ok
applying 0042_coupons ... ok
applying 0043_drop_legacy_cart ...`
	vitestOutput = ` ok  src/cart.test.ts (31 tests) 412ms
 ok  src/coupon.test.ts (12 tests) 96ms
 ok  src/login.test.ts (18 tests) 1.2s
 ..  src/checkout.test.ts (4 of 44)`
	viteOutput = `ready in 412 ms
hmr update /src/Cart.tsx
hmr update /src/Cart.tsx, /src/cart.css`
)
