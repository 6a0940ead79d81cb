"""Gemini CLI and opencode, which are installed only with ADRL_TEST_ALL_HOSTS=1."""

import json

from tests.hosts.harness import MODEL_URL, Host


class Gemini(Host):
    name = "gemini"

    def configure(self):
        self.environment |= {"GOOGLE_GEMINI_BASE_URL": MODEL_URL, "GEMINI_API_KEY": "scripted"}
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        self.write_home(".gemini/settings.json", json.dumps(settings))
        trusted = {str(self.project.root): "TRUST_FOLDER"}
        self.write_home(".gemini/trustedFolders.json", json.dumps(trusted))

    def run(self, prompt, steps=(), *flags, cwd=None):
        command = ["gemini", "--model", "gemini-2.5-pro", "--yolo", *flags, "--prompt", prompt]
        return self.execute(command, steps, cwd=cwd)


class Opencode(Host):
    name = "opencode"

    def configure(self):
        off = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        self.environment |= {f"OPENCODE_DISABLE_{feature}": "1" for feature in off}
        # It installs its plugin types on start, and would retry that for minutes.
        self.environment["npm_config_offline"] = "true"
        options = {"baseURL": f"{MODEL_URL}/v1", "apiKey": "scripted"}
        settings = {
            "model": "anthropic/claude-sonnet-4-5",
            "provider": {"anthropic": {"options": options}},
        }
        self.write_home(".config/opencode/opencode.json", json.dumps(settings))

    def run(self, prompt, steps=(), *flags, cwd=None):
        return self.execute(["opencode", "run", *flags, prompt], steps, cwd=cwd)
