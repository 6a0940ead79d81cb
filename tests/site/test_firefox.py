"""The main flows in real Firefox."""

import os

import pytest

webdriver = pytest.importorskip("selenium.webdriver")
WebDriverWait = pytest.importorskip("selenium.webdriver.support.wait").WebDriverWait


@pytest.fixture
def firefox():
    program, driver = (os.environ.get(f"ADRL_TEST_{name}") for name in ("FIREFOX", "GECKODRIVER"))
    if not program or not driver:
        pytest.skip("Firefox and geckodriver are not installed")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("-headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        browser.implicitly_wait(20)
        yield browser


def test_a_reader_asks_filters_follows_a_banner_and_looks_up_a_path(firefox, example_site):
    def find(selector):
        return firefox.find_element("css selector", selector)

    def shows(selector, text):
        script = "return document.querySelector(arguments[0])?.textContent"
        WebDriverWait(firefox, 20).until(
            lambda _: text in (firefox.execute_script(script, selector) or "")
        )

    firefox.get(f"{example_site.folder.as_uri()}/index.html")
    find("[name=q]").send_keys("where are orders kept?")
    shows(".records > li:not([hidden]) h2", "Move orders to PostgreSQL")
    find("[value=superseded]").click()
    shows(".records > li:not([hidden]) h2", "Keep orders in MongoDB")
    find("[name=q]").send_keys(webdriver.Keys.ARROW_DOWN)
    firefox.switch_to.active_element.send_keys(webdriver.Keys.ENTER)
    find(".heir").click()
    shows("h1", "Move orders to PostgreSQL")
    find("nav [href$='code.html']").click()
    find("[name=path]").send_keys("services/orders/store.py")
    shows(".records h2", "Move orders to PostgreSQL")
