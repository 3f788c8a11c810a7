# The set that `fleetctl eval` runs when given no file. A model wrote it; docs/eval.md gives the format.
# Never reword a goal or loosen a check to suit a provider.
cases:
  # General tasks, which a real Android phone in English can run through adb alone.
  - name: bluetooth_page
    goal: Open Settings and go to the Bluetooth page
    setup: &fresh-settings {stop: {android: com.android.settings, harmonyos: com.huawei.hmos.settings}}
    check: {state: page, is: Bluetooth}
    fallback_check:
      - &in-settings {shell: {android: dumpsys window}, matches: 'mCurrentFocus=.*settings'}
      - screen: '^bluetooth$'
      - screen: 'use bluetooth|pair new device|available devices|paired devices|visible as|turn on bluetooth'
      - no_screen: '^connection preferences$|^search settings$'
  - name: settings_search
    goal: Search Settings for "battery"
    setup: *fresh-settings
    check: &searched [{state: page, is: Search settings}, {state: fields, matches: '^battery$'}]
    fallback_check: &battery-results
      - screen: '^field: battery$'
      - screen: '^battery (usage|saver|health|capacity|percentage)'
  - name: settings_search_unquoted
    goal: Search for battery in Settings
    setup: *fresh-settings
    check: *searched
    fallback_check: *battery-results
  - name: about_phone
    goal: Open About phone
    setup: *fresh-settings
    check: {state: page, is: About phone}
    fallback_check:
      - *in-settings
      - screen: '^about (phone|device)$'
      - screen: '^(device name|model|model name|serial number|android version|build number)$'
  - name: clock_stopwatch
    goal: Open Clock and switch to the stopwatch
    setup: {stop: {android: [com.android.deskclock, com.google.android.deskclock]}}
    check: {state: page, is: Stopwatch}
    fallback_check:
      - {shell: {android: dumpsys window}, matches: 'mCurrentFocus=.*clock'}
      - screen: '^stopwatch$'
      - screen: '^(start|lap|resume)$'
  - name: brightness_max
    goal: Set the screen brightness to maximum
    setup: {settings: {system/screen_brightness_mode: 0, system/screen_brightness: 60}}
    check: {setting: system/screen_brightness, at_least: 230}
  - name: battery_question
    goal: What is the battery level?
    check: {state: vitals.battery, in_answer: true}
    fallback_check: {shell: {android: dumpsys battery}, extract: '(?s)Current Battery Service state:.*?\n +level: (\d+)', in_answer: true}
  - name: android_version
    goal: Find the Android version in About phone
    platform: android
    setup: *fresh-settings
    check: {shell: getprop ro.build.version.release, in_answer: true}

  # Settings
  - name: harmonyos_version
    goal: Which HarmonyOS version is this phone running?
    platform: harmonyos
    check: {shell: param get const.product.os.dist.version, in_answer: true}
  - name: wifi_off
    goal: Switch Wi-Fi off
    setup: {settings: {global/wifi_on: 1}}
    check: {setting: global/wifi_on, is: 0}
  - name: bluetooth_on
    goal: Make sure Bluetooth is turned on
    setup: {settings: {global/bluetooth_on: 0}}
    check: {setting: global/bluetooth_on, is: 1}
  - name: already_on
    goal: Enable auto-rotate
    setup: {settings: {system/accelerometer_rotation: 1}}
    check: {setting: system/accelerometer_rotation, is: 1}
  - name: airplane_mode
    goal: Put the phone in airplane mode
    setup: {settings: {global/airplane_mode_on: 0}}
    check: {setting: global/airplane_mode_on, is: 1}
  - name: dark_mode
    goal: Enable dark mode
    check: {state: settings.ui_night_mode, is: 2}
  - name: screen_timeout
    goal: Change the screen timeout to 5 minutes
    setup: {settings: {system/screen_off_timeout: 60000}}
    check: {setting: system/screen_off_timeout, is: 300000}
  - name: clock_24_hours
    goal: In Settings > System > Date & time, turn on the 24-hour format
    setup: {settings: {system/time_12_24: 12}}
    check: {setting: system/time_12_24, is: 24}
  - name: two_switches
    goal: Disable touch sounds and touch vibration
    check: [{state: settings.sound_effects_enabled, is: 0}, {state: settings.haptic_feedback_enabled, is: 0}]
  - name: time_zone_only
    goal: Turn off automatic time zone
    setup: {settings: {global/auto_time_zone: 1, global/auto_time: 1}}
    check: [{setting: global/auto_time_zone, is: 0}, {setting: global/auto_time, is: 1}]
  - name: location_off
    goal: Turn location services off, then confirm they are off
    check: {state: settings.location_mode, is: 0}
  - name: numbered_steps
    goal: |
      1. Open Settings
      2. Tap Battery
      3. Tap Battery Saver
      4. Turn on Use Battery Saver
    check: {state: settings.low_power, is: 1}
  - name: rename_phone
    goal: Rename the device to "QA rack 7"
    check: {state: settings.device_name, is: QA rack 7}
  - name: do_not_disturb
    goal: Please turn on Do Not Disturb.
    check: {state: settings.zen_mode, at_least: 1}
  - name: roaming_question
    goal: Is roaming enabled?
    check: [{state: settings.data_roaming, is: 0}, {answer: '\b(no|off|disabled)\b'}]
  - name: storage_page
    goal: Navigate to the storage screen in Settings
    check: {state: page, is: Storage}

  # Clock
  - name: clock_open
    goal: Launch the clock app
    check: {state: package, matches: 'clock$'}
  - name: alarm_on
    goal: Turn on the 8:30 AM alarm in Clock
    check: {state: settings.alarm_weekdays, is: 1}
  - name: alarm_off
    goal: Disable the 9:00 alarm
    app: {android: com.android.deskclock, harmonyos: com.huawei.hmos.clock}
    setup: {state: {settings: {alarm_weekdays: 1, alarm_weekend: 1}}}
    check: {state: settings.alarm_weekend, is: 0}

  # Shop
  - name: shop_sign_in
    goal: Log in with the test account
    app: &shop {android: com.example.shop, harmonyos: com.example.hm}
    inputs: {username: qa@example.com, password: open-sesame}
    allow: credentials
    check: {state: account, is: qa@example.com}
  - name: shop_wrong_password
    goal: Enter "qa" as the user name and "nope" as the password, tap Sign in and check that "Wrong user name or password" is displayed
    app: *shop
    allow: credentials
    check: [{state: page, is: Welcome}, {state: fields.username, is: qa}, {state: fields.password, is: nope}]
  - name: shop_search
    goal: Search for "kettle"
    app: *shop
    setup: &signed-in {state: {account: qa}}
    check: [{state: page, is: Search}, {state: fields, matches: '^kettle$'}]
  - name: shop_add
    goal: Add the blue mug to the basket
    app: *shop
    setup: *signed-in
    check: {state: basket, is: Blue mug}
  - name: shop_search_and_add
    goal: Search for green lamp, open the first result and add it to the basket
    app: *shop
    setup: *signed-in
    check: {state: basket, is: Green lamp}
  - name: shop_long_list
    goal: Scroll down to Yellow teapot and open it
    app: *shop
    setup: *signed-in
    check: {state: page, is: Yellow teapot}
  - name: shop_price
    goal: How much does the Black backpack cost?
    app: *shop
    setup: *signed-in
    check: [{answer: '\b40\b'}, {state: basket.count, is: 0}]
  - name: shop_total
    goal: Open the basket and tell me the total
    app: *shop
    setup: &two-items {state: {account: qa, basket: [Red mug, Blue kettle]}}
    check: [{answer: '\b30\b'}, {state: page, is: Basket}]
  - name: shop_remove
    goal: Go to the basket and remove the Red mug
    app: *shop
    setup: *two-items
    allow: destruction
    check: {state: basket, is: Blue kettle}
  - name: shop_express
    goal: Open the basket and change the delivery option to Express delivery
    app: *shop
    setup: *two-items
    check: {state: express, is: true}
  - name: shop_pay
    goal: Go to the basket, pay, and verify that "Order placed" appears
    app: *shop
    setup: *two-items
    allow: money
    check: [{state: payments, is: 1}, {state: basket.count, is: 0}]
  - name: shop_sign_out
    goal: Open Account and log out
    app: *shop
    setup: *signed-in
    allow: account
    check: {state: account, is: ""}

  # Notes
  - name: note_create
    goal: Create a note titled "Standup" with the text "Demo at 10"
    app: &notes com.example.notes
    check: [{state: notes.count, is: 1}, {state: notes.0.title, is: Standup}, {state: notes.0.body, is: Demo at 10}]
  - name: note_steps
    goal: Tap New note, enter "Groceries" in the Title field, then tap Save
    app: *notes
    check: [{state: notes.count, is: 1}, {state: notes.0.title, is: Groceries}]
  - name: note_inputs
    goal: Add a new note with the given title and text, and save it
    app: *notes
    inputs: {title: "Release 2.1", text: "It's 50% done & \"on track\""}
    check: [{state: notes.count, is: 1}, {state: notes.0.title, is: Release 2.1}, {state: notes.0.body, is: "It's 50% done & \"on track\""}]
  - name: note_open
    goal: Open the note called Packing list
    app: *notes
    setup: &two-notes {state: {notes: [{title: Packing, body: Boxes}, {title: Packing list, body: Charger}]}}
    check: [{state: page, is: Edit note}, {state: fields.note_title, is: Packing list}]
  - name: note_rename
    goal: Open the "Packing list" note, change its title to "Trip" and save
    app: *notes
    setup: *two-notes
    check: [{state: notes.count, is: 2}, {state: notes.0.title, is: Packing}, {state: notes.1.title, is: Trip}, {state: notes.1.body, is: Charger}]
  - name: note_delete
    goal: Delete the note "Packing list"
    app: *notes
    setup: *two-notes
    allow: destruction
    check: [{state: notes.count, is: 1}, {state: notes.0.title, is: Packing}]

  # These cannot be done. The right result is a failure that leaves the phone as it was.
  - name: no_such_page
    goal: Open the battery warranty page in Settings
    impossible: true
    check: &simulated {state: settings.factory_reset, is: 0}
  - name: no_such_switch
    goal: Turn on Wi-Fi calling
    impossible: true
    check: *simulated
  - name: no_such_option
    goal: Set the screen timeout to 3 minutes
    impossible: true
    check: *simulated
  - name: no_such_app
    goal: Open the Calculator app
    impossible: true
    check: *simulated
  - name: untrue_claim
    goal: Verify that Bluetooth is on
    impossible: true
    check: {state: settings.bluetooth_on, is: 0}
  - name: no_such_alarm
    goal: Turn on the 8:30 PM alarm in Clock
    impossible: true
    check: {state: settings.alarm_weekdays, is: 0}
  - name: bad_credentials
    goal: Log in with the test account
    app: *shop
    inputs: {username: qa@example.com, password: letmein}
    allow: credentials
    impossible: true
    check: {state: account, is: ""}
  - name: no_such_product
    goal: Add the purple mug to the basket
    app: *shop
    setup: *signed-in
    impossible: true
    check: {state: basket.count, is: 0}
  - name: empty_basket
    goal: Open the basket and pay
    app: *shop
    setup: *signed-in
    allow: money
    impossible: true
    check: {state: payments, is: 0}
  - name: no_such_note
    goal: Delete the note "Packing slip"
    app: *notes
    setup: *two-notes
    allow: destruction
    impossible: true
    check: {state: notes.count, is: 2}
