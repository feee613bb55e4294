"use strict";

const { shifts, points, systems } = JSON.parse(document.getElementById("data").textContent);
const find = (selector) => document.querySelector(selector);
const findAll = (selector) => [...document.querySelectorAll(selector)];

function connectSlider() {
  const [slider, system] = [find("#slider"), find("#system")];

  function show() {
    const at = (column) => points[system.value][column][slider.valueAsNumber];
    for (const output of findAll("output[data-column]")) {
      const { column, decimals } = output.dataset;
      output.value = at(column).toLocaleString("en", {
        minimumFractionDigits: decimals ?? 0,
        maximumFractionDigits: decimals ?? 5,
        roundingMode: "halfEven", // as Python rounds the rest of the page
      });
    }
    slider.ariaValueText = at("threshold");
    const [x, y, isOutside] = shifts[system.value][slider.value];
    find("#ring").setAttribute("transform", `translate(${x} ${y})`);
    find("#ring").classList.toggle("dimmed", isOutside);
  }

  function showTuned() {
    const thresholds = points[system.value].threshold;
    for (const curve of findAll("[id^=curve-]")) {
      const isOther = system.value !== "best" && curve.id !== `curve-${system.value}`;
      curve.classList.toggle("dimmed", isOther);
    }
    slider.max = thresholds.length - 1;
    slider.value = thresholds.indexOf(systems[system.value].threshold);
    show();
  }

  slider.oninput = show;
  system.onchange = find("#tuned").onclick = showTuned;
  showTuned();
}

function connectFilters(form) {
  const PAGE = 25;
  const rows = findAll("#errors tbody tr");
  const texts = rows.map((row) => row.textContent.toLowerCase());

  function show(most) {
    const { text, outcome, split } = Object.fromEntries(new FormData(form));
    const words = text.toLowerCase().split(/\s+/);
    let matches = 0;
    rows.forEach((row, index) => {
      const fits =
        row.dataset.outcome.startsWith(outcome) &&
        row.dataset.split.startsWith(split) &&
        words.every((word) => texts[index].includes(word));
      row.hidden = !fits || ++matches > most;
    });
    find("#found").value = `${matches.toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
    find("#more").hidden = matches <= most;
    find("#more").onclick = () => show(most + 4 * PAGE);
  }

  form.oninput = () => show(PAGE);
  form.onsubmit = (event) => event.preventDefault();
  show(PAGE);
}

function connectPlayer(player) {
  const [audio, apology] = player.children;
  find("#errors tbody").onclick = ({ target }) => {
    if (!target.matches("button")) return;
    find("tr.chosen[data-outcome]")?.classList.remove("chosen");
    target.closest("tr").classList.add("chosen");
    [player.hidden, apology.hidden] = [false, true];
    audio.src = target.dataset.audio ?? target.nextElementSibling.href;
    audio.autoplay = true;
  };
  audio.onerror = () => (apology.hidden = false);
}

connectSlider();
if (find("#filters")) {
  connectFilters(find("#filters"));
  connectPlayer(find("#player"));
}
