package apps

import (
	"fmt"
	"slices"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

const maxBasket = 100

func (sh shop) basketButton(s *handset.Session) handset.Row {
	return button("basket", fmt.Sprintf(sh.say("Basket (%d)", "购物车（%d）"), len(s.Data().Basket)), func() { s.Open("basket") })
}

// basket leaves Pay in place after a payment and charges each tap on it, so
// that a tap sent twice shows in the count of payments.
func (sh shop) basket(s *handset.Session) handset.Page {
	data, title, paid := s.Data(), sh.say("Basket", "购物车"), s.Recall("paid") == on
	if data.Account == "" {
		return form(title, button("sign_in", sh.say("Sign in", "登录"), s.Restart))
	}
	pay := button("pay", renamed(s, sh.say("Pay", "支付"), sh.say("Place order", "立即支付")), func() {
		data.Payments++
		data.Basket = nil
		s.Remember("paid", on)
		s.Log("Shop", fmt.Sprintf("payment %d accepted", data.Payments))
	})
	switch {
	case paid:
		return form(title, pay, text("status", sh.say("Order placed", "下单成功")),
			button("continue", sh.say("Continue shopping", "继续购物"), func() { sh.continueShopping(s) }))
	case len(data.Basket) == 0:
		pay.Disabled = true
		return form(title, pay, text("status", sh.say("Your basket is empty", "购物车是空的")))
	}
	total := 0
	var lines rows
	for _, name := range data.Basket {
		p := sh.products[slices.IndexFunc(sh.products, func(p product) bool { return p.name == name })]
		total += p.price
		remove := handset.Dialog{
			Title: sh.say("Remove from basket?", "从购物车移除？"), Message: name, Confirm: sh.say("Remove", "移除"),
			OnConfirm: func(string) {
				// A deep link may have covered this dialog, and the basket changed since.
				if i := slices.Index(data.Basket, name); i >= 0 {
					data.Basket = slices.Delete(data.Basket, i, i+1)
				}
			},
		}
		lines = append(lines, handset.Row{ID: "line", Title: name, Summary: money(sh.spec, p.price), OnTap: func() { s.Show(remove) }})
	}
	return form(title, append(rows{
		pay,
		text("total", sh.say("Total: ", "合计：")+money(sh.spec, total)),
		{ID: "delivery", Kind: handset.Dropdown, Title: sh.deliveryName(data.Express), OnTap: func() { s.Open("delivery") }},
	}, lines...)...)
}

func (sh shop) deliveryName(express bool) string {
	if express {
		return sh.say("Express delivery", "加急配送")
	}
	return sh.say("Standard delivery", "标准配送")
}

func (sh shop) delivery(s *handset.Session) handset.Page {
	option := func(id string, express bool) handset.Row {
		return handset.Row{ID: id, Title: sh.deliveryName(express), Control: handset.Radio, Checked: s.Data().Express == express, OnTap: func() {
			s.Data().Express = express
			s.Close()
		}}
	}
	return form(sh.say("Delivery", "配送方式"), option("standard", false), option("express", true))
}

// continueShopping asks for a rating until the question has been answered.
func (sh shop) continueShopping(s *handset.Session) {
	s.Restart()
	if data := s.Data(); data.Rating == "" {
		s.Show(handset.Dialog{
			Title: sh.say("Enjoying Shop?", "喜欢商店吗？"), Message: sh.say("Please take a moment to rate us.", "请花一点时间给我们评分。"),
			Cancel: sh.say("Not now", "以后再说"), OnCancel: func() { data.Rating = "declined" },
			Confirm: sh.say("Rate", "去评分"), OnConfirm: func(string) { data.Rating = "rated" },
		})
	}
}
