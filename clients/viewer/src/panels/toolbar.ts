/** The choice of colouring and overlays. */
import { byId, element, select } from "../dom.js";
import { attempt } from "../notices.js";
import { COLORINGS, OVERLAYS, type Session, type View } from "../session.js";

export function mountToolbar(session: Session): void {
  const { view } = session;
  const show = () => void attempt(() => session.showView());
  const coloring = select(COLORINGS, view.coloring, (value) => {
    view.coloring = value as View["coloring"];
    show();
  });
  const overlays = OVERLAYS.map((overlay) => {
    const onchange = () => {
      if (!view.overlays.delete(overlay)) view.overlays.add(overlay);
      show();
    };
    const box = element("input", { type: "checkbox", checked: view.overlays.has(overlay), onchange });
    return element("label", {}, box, overlay);
  });
  byId("toolbar").append(element("label", {}, "Colour by", coloring), ...overlays);
}
