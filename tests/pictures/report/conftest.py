"""Real browsers for the report's tests."""

import shutil

import pytest
from reports import NARROW, WIDE

MIDDLE_IN_SIGHT = """selector => {
    const element = document.querySelector(selector);
    element.scrollIntoView({ block: "center", inline: "center" });
    const { x, y, width, height } = element.getBoundingClientRect();
    return [x + width / 2, y + height / 2];
}"""


@pytest.fixture(scope="package")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser
        browser.close()


@pytest.fixture(scope="package")
def tab(browser):
    """One for each width, kept since a new one costs more than most tests."""
    tabs = {}

    def tab(width):
        if width not in tabs:
            tabs[width] = browser.new_page(offline=True, has_touch=width == NARROW)
            tabs[width].set_default_timeout(15_000)
        return tabs[width]

    return tab


@pytest.fixture
def show(tab, tmp_path):
    """Opens a report. Any console message, script error or request for another file fails the test."""
    files, trouble, used = [], [], set()
    listeners = {
        "console": lambda message: trouble.append(message.text),
        "pageerror": lambda error: trouble.append(str(error)),
        "request": lambda request: request.url in files or trouble.append(request.url),
    }

    def show(html, width=WIDE, media="screen"):
        page, file = tab(width), tmp_path / f"report-{len(files)}.html"
        if page not in used:
            used.add(page)
            for event, listener in listeners.items():
                page.on(event, listener)
        file.write_text(html, encoding="utf-8")
        files.append(file.as_uri())
        page.set_viewport_size({"width": width, "height": 850})
        page.emulate_media(media=media)
        page.goto(file.as_uri())
        return page

    yield show
    for page in used:
        for event, listener in listeners.items():
            page.remove_listener(event, listener)
    assert trouble == []


class FirefoxTab:
    """The few methods of Playwright's page that the tests of both browsers use."""

    def __init__(self, driver):
        self.driver = driver

    def open(self, file, width):
        self.driver.browsing_context.set_viewport(
            self.driver.current_window_handle, {"width": width, "height": 850}
        )
        self.driver.get(file.as_uri())
        return self

    def evaluate(self, function, argument=None):
        return self.driver.execute_script(f"return ({function})(arguments[0])", argument)

    def eval_on_selector_all(self, selector, function):
        return self.evaluate(f"selector => ({function})([...document.querySelectorAll(selector)])", selector)

    def click(self, selector):
        from selenium.webdriver import ActionChains

        x, y = self.evaluate(MIDDLE_IN_SIGHT, selector)
        actions = ActionChains(self.driver, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(x, y).click()
        actions.perform()

    def go_back(self):
        self.driver.back()

    def wait_for_function(self, function):
        from selenium.webdriver.support.wait import WebDriverWait

        WebDriverWait(self.driver, 15, 0.05).until(lambda _: self.evaluate(function))


@pytest.fixture(scope="package")
def firefox():
    webdriver = pytest.importorskip("selenium.webdriver", reason="Selenium is not installed")
    if not (geckodriver := shutil.which("geckodriver")):
        pytest.skip("geckodriver is not on the PATH")
    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    options.enable_bidi = True  # for a view that is narrower than a window can be
    with webdriver.Firefox(options, webdriver.FirefoxService(geckodriver)) as driver:
        yield FirefoxTab(driver)


@pytest.fixture(params=["chromium", "firefox"])
def show_in_each(request, tmp_path):
    if request.param == "chromium":
        return request.getfixturevalue("show")
    tab = request.getfixturevalue("firefox")

    def show(html, width):
        file = tmp_path / "report.html"
        file.write_text(html, encoding="utf-8")
        return tab.open(file, width)

    return show
