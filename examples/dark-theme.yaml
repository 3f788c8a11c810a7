name: dark-theme
goal: Turn on dark theme in Display settings
app: {android: com.android.settings}
on: {api: "29.."}
expect:
  - {text: Dark theme, checked: true}
tags: [smoke]
