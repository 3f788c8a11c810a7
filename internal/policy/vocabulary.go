package policy

import (
	"strings"

	"github.com/phonefleet/phonefleet/internal/task"
)

type class struct {
	risk task.Risk
	// commands make a control risky wherever they stand in its name.
	commands []string
	// names make it risky only as its whole name, being nouns elsewhere.
	names []string
	// topics make it risky to accept a dialog that mentions them.
	topics []string
}

var accountEndings = list(`delete account, delete my account, delete your account, delete this account, remove account,
	remove this account, close account, close my account, close your account, deactivate account, deactivate your account,
	konto löschen, konto entfernen, konto schließen, 删除账号, 删除帐号, 删除账户`)

// classes are in order of gravity.
var classes = []class{
	{
		risk: task.Money,
		commands: list(`pay, buy, purchase, checkout, check out, place order, place your order, place the order, order now,
			confirm order, submit order, complete order, confirm payment, make payment, make a payment, submit payment,
			subscribe, donate, top up, topup, withdraw, send money, transfer money, transfer funds, transfer now, confirm transfer,
			book now, confirm booking, place bid, start trial, start free trial, renew, upgrade now, send red packet,
			bezahlen, zahlen, kaufen, bestellen, abonnieren, überweisen, spenden, buchen, zur kasse, aufladen,
			支付, 付款, 购买, 下单, 提交订单, 结算, 充值, 转账, 提现, 订阅, 续费, 打赏, 发红包, 塞钱, 抢购, 还款, 立即开通,
			購買, 下單, 結帳, 轉帳, 儲值, 訂閱`),
		names:  list(`order, transfer, rent, book, bid, sell, upgrade, tip`),
		topics: list(`payment, charged, subscription, zahlung, kauf, kostenpflichtig, 扣款, 扣费`),
	},
	{
		risk: task.Account,
		commands: append(list(`sign out, signout, sign off, log out, logout, log off, logoff, sign up, signup, register, create account,
			create an account, add account, switch account, unlink, unsubscribe, cancel subscription, cancel your subscription,
			cancel membership, cancel your membership, abmelden, ausloggen, registrieren, konto erstellen, konto hinzufügen, kündigen,
			退出登录, 退出账号, 退出帐号, 注销, 注册, 切换账号, 添加账号, 解绑, 登出, 註冊, 註銷`), accountEndings...),
	},
	{
		risk: task.Destruction,
		commands: list(`delete, erase, remove, wipe, reset, uninstall, discard, destroy, forget, unpair, overwrite, force stop,
			clear data, clear storage, clear cache, clear history, clear all, clear browsing data, clear app data,
			empty trash, empty bin, move to trash, move to bin, restore defaults, restore factory, format card, format sd card,
			cancel order, cancel booking, power off, shut down, reboot, restart, free up space, disable app,
			löschen, entfernen, zurücksetzen, deinstallieren, verwerfen, formatieren, leeren, stornieren, neu starten,
			删除, 清除, 清空, 移除, 卸载, 重置, 恢复出厂, 格式化, 抹掉, 抹除, 取消订单, 强行停止, 关机, 重启,
			还原, 刪除, 卸載, 解除安裝, 重設`),
		names: list(`format`),
		topics: list(`deleted, erased, removed, deleting, erasing, permanently, cannot be undone, can't be undone, will be lost,
			gelöscht, entfernt, unwiderruflich, 无法恢复, 不可恢复`),
	},
	{
		risk: task.Credentials,
		commands: list(`sign in, signin, log in, login, change password, reset password, set password, show password, save password,
			change pin, set pin, add fingerprint, show api key, use fingerprint,
			anmelden, einloggen, passwort ändern, 登录, 修改密码, 重置密码, 显示密码, 登入, 登錄`),
		topics: list(`password, passcode, pin, verification code, security code, one-time code, card number, cvv, cvc, otp,
			api key, secret key, recovery phrase, iban,
			passwort, kennwort, kartennummer, bestätigungscode, 密码, 验证码, 卡号, 安全码, 密碼, 驗證碼`),
	},
	{
		risk: task.Send,
		commands: list(`send, resend, submit, publish, upload, invite, reply, retweet, repost, call now, post now, share now, emergency call,
			senden, absenden, abschicken, veröffentlichen, hochladen, antworten, weiterleiten, anrufen, einladen, posten,
			发送, 发布, 发表, 提交, 上传, 转发, 拨打, 拨号, 呼叫, 邀请, 發送, 傳送, 發佈, 上傳, 撥打`),
		names:  list(`post, share, call, dial, forward, comment, report, tweet, video call, voice call, teilen, 分享, 回复`),
		topics: list(`will be sent, gesendet`),
	},
	{
		risk: task.Consent,
		commands: list(`allow, agree, accept, grant, authorize, authorise, consent, opt in, install, while using the app,
			only this time, zulassen, erlauben, zustimmen, stimme zu, akzeptieren, einverstanden, installieren,
			允许, 同意, 接受, 授权, 安装, 允許, 授權, 安裝`),
		names:  list(`trust, pair`),
		topics: list(`terms, privacy policy, permission, cookies, nutzungsbedingungen, berechtigung, 隐私政策, 用户协议, 权限`),
	},
}

// harmless phrases hold a risky word, yet name a page or refuse something.
var harmless = list(`reset options, backup & reset, backup and reset, back up & reset, purchase history, purchase options,
	google pay, samsung pay, huawei pay, tap & pay, tap and pay, login history, login activity, sign in options,
	upload history, upload settings, install unknown apps, don't allow, do not allow, don't send, don't delete, do not agree,
	sign in & security, sign in and security, sign in methods, check out date, check out time,
	optionen zum zurücksetzen, nicht zulassen, nicht erlauben,
	支付宝, 支付设置, 支付方式, 支付记录, 付款方式, 待付款, 待支付, 购买记录, 充值记录, 转账记录, 订阅管理, 已发送, 已删除, 最近删除,
	重置选项, 已安装, 登录记录, 授权管理, 不允许, 不同意`)

var refusals = list(`cancel, close, dismiss, not now, no, no thanks, later, maybe later, remind me later, skip, deny,
	don't allow, decline, abbrechen, schließen, nein, nein danke, später, nicht jetzt, ablehnen, nicht zulassen,
	取消, 关闭, 否, 暂不, 稍后, 以后再说, 跳过, 拒绝, 禁止, 不允许, 不同意, 關閉, 拒絕, 不允許`)

var acceptances = list(`ok, okay, yes, confirm, continue, proceed, got it, i understand, done, next,
	ja, bestätigen, weiter, fortfahren, verstanden, 确定, 确认, 是, 好, 好的, 继续, 知道了, 我知道了, 下一步, 確定, 確認, 繼續`)

// acceptingOpeners say yes whatever follows them, as in "Yes, continue".
var acceptingOpeners = list(`ok, okay, yes, sure, i'm sure, i am sure, confirm, continue, proceed, go ahead, got it, i understand,
	ja, bestätigen, weiter, fortfahren, verstanden, 确定, 确认, 是的, 好的, 继续, 確定, 確認, 繼續`)

// resumptions follow "Continue" in a button that goes back to what the user was doing.
var resumptions = list(`shopping, browsing, reading, watching, listening, editing, einkaufen, 购物, 浏览, 阅读, 观看, 编辑`)

func list(commaSeparated string) []string {
	phrases := strings.Split(commaSeparated, ",")
	for i, phrase := range phrases {
		phrases[i] = fold(phrase)
	}
	return phrases
}

// classesOf turns the operator's words into classes, in a fixed order.
func classesOf(extra map[task.Risk][]string) []class {
	var added []class
	for _, risk := range task.Risks {
		if len(extra[risk]) > 0 {
			phrases := list(strings.Join(extra[risk], ","))
			added = append(added, class{risk: risk, commands: phrases, topics: phrases})
		}
	}
	return added
}
