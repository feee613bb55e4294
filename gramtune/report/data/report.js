"use strict";

const { figures, points, systems } = JSON.parse(document.getElementById("data").textContent);
const find = (selector) => document.querySelector(selector);
const findAll = (selector) => [...document.querySelectorAll(selector)];

function draw(chart) {
  const config = { displayModeBar: false, responsive: true, doubleClick: "reset+autosize" };
  Plotly.newPlot(chart, { ...figures[chart.dataset.figure], config });
}

// One chart at a time, so that the page answers its reader while the lower ones are drawn.
function drawInTurn([chart, ...rest]) {
  if (chart) setTimeout(() => (draw(chart), drawInTurn(rest)));
}

function connectSlider(chart) {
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
    Plotly.restyle(chart, { x: [[at("fa")]], y: [[at("ca")]] }, chart.data.length - 1);
  }

  function showTuned() {
    const thresholds = points[system.value].threshold;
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

const [curves, ...others] = findAll(".chart");
draw(curves);
connectSlider(curves);
if (find("#filters")) {
  connectFilters(find("#filters"));
  connectPlayer(find("#player"));
}
drawInTurn(others);
