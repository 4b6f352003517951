"""Headless Chromium, which can reach nothing but loopback."""

import contextlib
import os
import select
import shutil
import socket
import socketserver
import threading
from urllib.parse import urlsplit

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from harness import wait_for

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


def sees(driver, selector, text):
    wait_for(lambda: text in text_of(driver, selector), f"{text!r} in {selector}")


def find(driver, selector):
    """The first such element that the user can see, once there is one."""
    return wait_for(lambda: driver.execute_script(
        "return [...document.querySelectorAll(arguments[0])].find((n) => n.checkVisibility())",
        selector), selector)


def press(driver, label):
    """By keyboard: the button or link with that label or text."""
    wait_for(lambda: driver.execute_script("""
        const node = [...document.querySelectorAll("button, a, summary")].find((n) =>
            n.checkVisibility() && [n.ariaLabel, n.innerText].includes(arguments[0]));
        node?.focus();
        return node && document.activeElement === node""", label), f"the button {label!r}")
    webdriver.ActionChains(driver).send_keys(webdriver.Keys.ENTER).perform()


def tap(driver, x, y):
    for kind in ("mousePressed", "mouseReleased"):
        driver.execute_cdp_cmd("Input.dispatchMouseEvent",
                               {"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1})


def contrasts(driver):
    """{words: WCAG contrast ratio} for the least readable text of each colour on the page."""
    return driver.execute_script("""
        const canvas = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
        function luminance(layers) {
            for (const layer of layers) {
                canvas.fillStyle = layer;
                canvas.fillRect(0, 0, 1, 1);
            }
            const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((v) => v / 255)
                .map((v) => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
            return 0.2126 * r + 0.7152 * g + 0.0722 * b;
        }
        const found = new Map();
        for (const node of document.body.querySelectorAll("*")) {
            const words = node.placeholder ?? [...node.childNodes]
                .filter((n) => n.nodeType === Node.TEXT_NODE).map((n) => n.data).join("").trim();
            if (!words || !node.checkVisibility()) continue;
            const layers = [];
            for (let at = node; at; at = at.parentElement)
                layers.unshift(getComputedStyle(at).backgroundColor);
            const pseudo = node.placeholder ? "::placeholder" : node.dataset.new && "::after";
            for (const {color} of [getComputedStyle(node), getComputedStyle(node, pseudo)]) {
                if (found.has(color + layers)) continue;
                const pair = [luminance(layers), luminance([...layers, color])];
                found.set(color + layers, [`${words.slice(0, 30)} in ${color}`,
                    (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05)]);
            }
        }
        return Object.fromEntries([...found.values()].sort((a, b) => b[1] - a[1]))""")


class Relay(socketserver.BaseRequestHandler):
    def handle(self):
        tunnel = self.server
        with contextlib.suppress(OSError), socket.create_connection(tunnel.far_end) as far:
            while tunnel.state != "dropped":
                for source in select.select([self.request, far], [], [], 0.05)[0]:
                    data = source.recv(65536)
                    if not data:
                        return
                    if tunnel.state == "open" or (tunnel.state == "deaf" and source is not far):
                        (self.request if source is far else far).sendall(data)


@contextlib.contextmanager
def tunnel_to(link):
    """A relay to our own dashboard, with its own `link`. Its `state` is "open", "dropped", "hung"
    (nothing passes, and nothing closes) or "deaf" (requests pass, and replies do not)."""
    url = urlsplit(link)
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as tunnel:
        tunnel.far_end, tunnel.state = (url.hostname, url.port), "open"
        tunnel.link = f"http://127.0.0.1:{tunnel.server_address[1]}{url.path}"
        threading.Thread(target=tunnel.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield tunnel
        finally:
            tunnel.state = "dropped"
            tunnel.shutdown()
