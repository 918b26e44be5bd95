import "./buttons.js";
import "./forms.js";
import "./inbox.js";
import "./times.js";
const current = document.querySelector(".sidebar [aria-current]");
current?.parentElement?.scrollTo({ left: current.offsetLeft - window.innerWidth / 2 });
