for (const chooser of document.querySelectorAll(".chooser")) {
  const slider = chooser.querySelector("input");
  const choices = [...chooser.querySelectorAll(".choice")];
  const show = () => {
    choices.forEach((choice, position) => { choice.hidden = position !== slider.valueAsNumber; });
    const label = choices[slider.valueAsNumber].dataset.label;
    chooser.querySelector("output").textContent = label;
    slider.setAttribute("aria-valuetext", label);
  };
  slider.addEventListener("input", show);
  show();
}
