package apps

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

// ShopPassword signs in any user name.
const ShopPassword = "open-sesame"

// The permission that the shop asks for, on each platform.
const (
	AndroidCamera = "android.permission.CAMERA"
	HarmonyCamera = "ohos.permission.CAMERA"
)

type shop struct {
	spec     handset.Spec
	say      func(english, chinese string) string
	products []product
	camera   string
}

// newShop returns an app with sign-in, a long list, a basket and ways to fail.
func newShop(spec handset.Spec) *handset.App {
	id, camera := ShopID, AndroidCamera
	if spec.Platform == handset.Harmony {
		id, camera = HarmonyShopID, HarmonyCamera
	}
	sh := shop{spec: spec, say: spec.Say, products: catalogue(spec), camera: camera}
	return &handset.App{
		ID: id, Label: spec.Say("Shop", "商店"), Version: 1, Removable: true, Permissions: []string{camera},
		Route: sh.route, Start: "home",
		Pages: map[string]func(*handset.Session) handset.Page{
			"home": sh.home, "search": sh.search, "product": sh.product, "delivery": sh.delivery, "basket": sh.basket,
			"scanner": sh.scanner, "account": sh.account, "tracking": sh.tracking,
		},
	}
}

// route opens shop://PATH and https://shop.example.com/PATH.
func (sh shop) route(link *url.URL) (page, arg string) {
	path := link.Path
	switch {
	case link.Scheme == "shop":
		path = link.Host + path
	case link.Scheme != "https" || link.Host != "shop.example.com":
		return "", ""
	}
	page, arg, _ = strings.Cut(strings.Trim(path, "/"), "/")
	if page != "product" && page != "basket" {
		return "home", ""
	}
	return page, arg
}

func (sh shop) home(s *handset.Session) handset.Page {
	if s.Data().Account == "" {
		return sh.signIn(s)
	}
	list := rows{
		button("search_button", sh.say("Search", "搜索"), func() { s.Open("search") }),
		sh.basketButton(s),
		button("scan", sh.say("Scan a code", "扫一扫"), func() {
			s.Request(sh.camera, sh.say("Allow Shop to take pictures and record video?", "允许“商店”访问你的相机？"), func(granted bool) {
				s.OpenWith("scanner", strconv.FormatBool(granted))
			})
		}),
		button("account", sh.say("Account", "账户"), func() { s.Open("account") }),
	}
	return form(sh.say("Shop", "商店"), append(list, sh.matching(s, "")...)...)
}

func (sh shop) signIn(s *handset.Session) handset.Page {
	submit := func() {
		user := s.FieldText("username")
		if user == "" || s.FieldText("password") != ShopPassword {
			s.Remember("refused", on)
			s.Log("Shop", "sign-in refused")
			return
		}
		s.Data().Account = user
		s.Log("Shop", "signed in")
		s.Restart()
	}
	page := form(sh.say("Welcome", "欢迎"),
		handset.Row{ID: "username", Kind: handset.TextField, Title: sh.say("User name", "用户名")},
		handset.Row{ID: "password", Kind: handset.TextField, Title: sh.say("Password", "密码"), Password: true, OnSubmit: submit},
		button("sign_in", renamed(s, sh.say("Sign in", "登录"), sh.say("Log in", "立即登录")), submit))
	if s.Recall("refused") == on {
		page.Rows = append(page.Rows, text("error", sh.say("Wrong user name or password", "用户名或密码错误")))
	}
	return page
}

func (sh shop) matching(s *handset.Session, query string) rows {
	var list rows
	for _, p := range sh.products {
		if strings.Contains(searchable(p.name), query) {
			open := func() { s.OpenWith("product", strconv.Itoa(p.number)) }
			list = append(list, handset.Row{ID: "product", Title: p.name, Summary: money(sh.spec, p.price), OnTap: open})
		}
	}
	return list
}

func (sh shop) search(s *handset.Session) handset.Page {
	page := handset.Page{Title: sh.say("Search", "搜索"), Style: handset.Search, Hint: sh.say("Search products", "搜索商品")}
	if query := searchable(s.Text()); query != "" {
		if page.Rows = sh.matching(s, query); page.Rows == nil {
			page.Rows = rows{text("empty", sh.say("No results", "没有结果"))}
		}
	}
	return page
}

func (sh shop) product(s *handset.Session) handset.Page {
	const maxQuantity = 5
	i := slices.IndexFunc(sh.products, func(p product) bool { return strconv.Itoa(p.number) == s.Arg() })
	if i < 0 {
		return form(sh.say("Product not found", "未找到商品"))
	}
	p := sh.products[i]
	quantity, _ := strconv.Atoi(s.Recall("quantity")) // Nothing is remembered at first.
	quantity = max(1, quantity)
	add := button("add_to_basket", renamed(s, sh.say("Add to basket", "加入购物车"), sh.say("Add to cart", "添加到购物车")), func() {
		if dropsAddition(s) {
			return
		}
		s.Data().Basket = append(s.Data().Basket, slices.Repeat([]string{p.name}, quantity)...)
	})
	add.Disabled = len(s.Data().Basket)+quantity > maxBasket
	return form(p.name,
		text("price", money(sh.spec, p.price)),
		handset.Row{
			ID: "quantity", Kind: handset.Slider, Title: fmt.Sprintf(sh.say("Quantity: %d", "数量：%d"), quantity),
			Value: quantity, Max: maxQuantity, OnSlide: func(value int) { s.Remember("quantity", strconv.Itoa(value)) },
		},
		add, sh.basketButton(s))
}

func (sh shop) scanner(s *handset.Session) handset.Page {
	status := sh.say("Camera permission denied", "相机权限被拒绝")
	if s.Arg() == "true" {
		status = sh.say("Point the camera at a code", "请将相机对准二维码")
	}
	return form(sh.say("Scanner", "扫码"), text("status", status))
}

func (sh shop) account(s *handset.Session) handset.Page {
	fail := func(kind handset.CrashKind, reason string) func() { return func() { s.Crash(kind, reason) } }
	return form(sh.say("Account", "账户"),
		handset.Row{ID: "user", Title: sh.say("Signed in as", "当前用户"), Summary: s.Data().Account},
		button("track", sh.say("Track order", "查看物流"), func() { s.Open("tracking") }),
		button("sign_out", sh.say("Sign out", "退出登录"), func() {
			s.Data().Account = ""
			s.Restart()
		}),
		button("crash", sh.say("Crash", "崩溃"), fail(handset.Exception, "the basket has no owner")),
		button("crash_native", sh.say("Native fault", "底层故障"), fail(handset.Native, "null pointer dereference")),
		button("freeze", sh.say("Freeze", "卡死"), fail(handset.ANR, "Input dispatching timed out")))
}

func (sh shop) tracking(*handset.Session) handset.Page {
	return form(sh.say("Tracking", "物流"), handset.Row{ID: "progress", Kind: handset.Spinner, Title: sh.say("Finding the courier", "正在查找快递员")})
}
