import { render } from "preact";
import { installWorker, watchPermission } from "./state/push";
import { ignore } from "./state/world";
import "./styles/base.css";
import "./styles/list.css";
import "./styles/chat.css";
import "./styles/search.css";
import "./styles/task.css";
import "./styles/terminal.css";
import { App } from "./views/app";
import { dropDirectionControls } from "./views/spelling";

dropDirectionControls();
render(<App />, document.body);

watchPermission();
// Without it there is no push, which the settings explain.
installWorker().catch(ignore);
