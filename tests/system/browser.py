"""Headless Chromium, which can reach nothing but loopback."""

import contextlib
import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

DESKTOP = (1280, 800)
PHONE = (390, 800)


@contextlib.contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
             "disable-background-networking", "disable-component-update", "no-proxy-server",
             "disable-dev-shm-usage", "hide-scrollbars",
             "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    for flag in flags + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    try:
        yield driver
    finally:
        driver.quit()


def emulate(driver, size, scheme="light"):
    metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
    driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})


def text_of(driver, selector):
    """What the user sees there; read in one go, since the page changes by itself."""
    return driver.execute_script(
        "const node = document.querySelector(arguments[0]);"
        "return node?.checkVisibility() ? node.innerText : ''", selector)


def overflows(driver):
    return driver.execute_script("return document.documentElement.scrollWidth > innerWidth")
