package apps

import (
	"fmt"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

type phrase struct{ english, chinese string }

var (
	colours = []phrase{{"Red", "红色"}, {"Blue", "蓝色"}, {"Green", "绿色"}, {"Black", "黑色"}, {"White", "白色"}, {"Yellow", "黄色"}}
	goods   = []phrase{
		{"mug", "马克杯"}, {"kettle", "水壶"}, {"lamp", "台灯"}, {"backpack", "背包"}, {"umbrella", "雨伞"},
		{"notebook", "笔记本"}, {"scarf", "围巾"}, {"chair", "椅子"}, {"headphones", "耳机"}, {"teapot", "茶壶"},
	}
)

// product is numbered from 1.
type product struct {
	number int
	name   string
	price  int
}

// catalogue lists every kind of goods in every colour, from "Red mug" to "Yellow teapot".
func catalogue(spec handset.Spec) []product {
	var products []product
	for i, kind := range goods {
		for _, colour := range colours {
			name := spec.Say(colour.english+" "+kind.english, colour.chinese+kind.chinese)
			products = append(products, product{number: len(products) + 1, name: name, price: 10 * (i + 1)})
		}
	}
	return products
}

func money(spec handset.Spec, amount int) string {
	return fmt.Sprintf("%s%d.00", spec.Say("$", "¥"), amount)
}
