// SPDX-License-Identifier: MIT
// Draws the map, and zooms it.
/// <reference path="elements.js" />
/* global make, sum, byId, sizeText */
/* exported Treemap */
'use strict';

/** @typedef {{x: number, y: number, width: number, height: number}} Place */

const HEADING_PIXELS = 22;
const NAME_PIXELS = 60; // less would show only a few letters
const LETTER_PIXELS = 7;
const SIZE_PIXELS = 74;
const FRAME_PIXELS = 3;
const SMALLEST_TILE_AREA = 900;
const FEWEST_TILES = 12;
const NESTED_LEVELS = 2;

/** @param {HTMLElement} part */
const bytesOf = part => Number(part.dataset.bytes);

/** @param {HTMLElement} part */
const partsOf = part => /** @type {HTMLElement[]} */ ([...part.children])
	.sort((a, b) => bytesOf(b) - bytesOf(a));

/**
 * Divides a box among sizes, largest first, in strips that keep each piece near to a square.
 * @param {number[]} sizes
 * @param {Place} box
 */
function squarify(sizes, {x, y, width, height}) {
	const scale = width * height / sum(sizes);
	const areas = sizes.map(size => size * scale);
	/** @type {Place[]} */
	const boxes = [];

	for (let first = 0, end = 0; first < areas.length; first = end) {
		const upright = width >= height;
		const side = upright ? height : width;
		let area = 0;

		for (let worst = Infinity; end < areas.length; end++) {
			const square = ((area + areas[end]) / side) ** 2;
			const ratio = Math.max(areas[first] / square, square / areas[end]);
			if (ratio > worst)
				break;
			worst = ratio;
			area += areas[end];
		}
		const depth = area / side;
		for (let i = first, along = 0; i < end; along += areas[i++] / depth)
			boxes.push(upright ?
				{x, y: y + along, width: depth, height: areas[i] / depth} :
				{x: x + along, y, width: areas[i] / depth, height: depth});
		if (upright) {
			x += depth;
			width -= depth;
		} else {
			y += depth;
			height -= depth;
		}
	}
	return boxes;
}

class Treemap {
	/** @param {HTMLElement} root */
	constructor(root) {
		this.root = root;
		this.shown = root;
		this.area = byId('tiles');
		this.usedOnly = /** @type {HTMLInputElement} */ (byId('used'));
		/** @type {Map<HTMLElement, HTMLElement>} the outermost tiles, by their parts */
		this.tiles = new Map();
		/** @type {WeakMap<HTMLElement, HTMLElement>} of the parts that gather small ones */
		this.wholes = new WeakMap();
		this.visited = [root]; // by the numbers in the browser's history
		history.replaceState({zoom: 0}, '');
		addEventListener('popstate', ({state}) => {
			if (state)
				this.show(this.visited[state.zoom] || root);
		});
		this.area.addEventListener('mouseleave', () => this.describe(this.shown));
		byId('map').addEventListener('keydown', event => this.press(event));
		this.usedOnly.addEventListener('change', () => this.draw());
		new ResizeObserver(() => this.draw()).observe(this.area);
		this.draw();
	}

	/** @param {HTMLElement} part */
	ancestry(part) {
		const parts = [part];
		for (let whole; (whole = this.wholes.get(parts[0]) || parts[0].parentElement);)
			parts.unshift(whole);
		return parts;
	}

	/** @param {HTMLElement} part */
	describe(part) {
		const share = 100 * bytesOf(part) / bytesOf(this.root);
		const facts = [
			part.dataset.size,
			`${bytesOf(part).toLocaleString('en')} bytes`,
			`${share < 0.1 ? '<0.1' : share.toFixed(1)}% of RAM`,
			part.dataset.note,
		];
		byId('pointed').replaceChildren(make('strong', part.dataset.name),
			...facts.filter(Boolean).map(fact => make('span', fact)));
	}

	/**
	 * @param {HTMLElement} part
	 * @param {Place} box
	 * @param {number} level
	 */
	makeTile(part, box, level) {
		const tile = make('div');
		const inner = {
			x: FRAME_PIXELS,
			y: HEADING_PIXELS,
			width: box.width - 2 * FRAME_PIXELS,
			height: box.height - HEADING_PIXELS - FRAME_PIXELS,
		};
		const opened = part.firstElementChild && !this.wholes.has(part) &&
			level < NESTED_LEVELS &&
			Math.min(inner.width / 2, inner.height) > HEADING_PIXELS;

		tile.className = `tile level${level} ${part.className} ${opened ? 'opened' : ''}`;
		Object.assign(tile.style, {left: `${box.x}px`, top: `${box.y}px`,
			width: `${box.width}px`, height: `${box.height}px`});
		if (box.width > NAME_PIXELS && box.height > HEADING_PIXELS - 4) {
			const label = tile.appendChild(make('p'));
			const name = String(part.dataset.name);
			// The start of a path is the same on many tiles.
			const short = name.length * LETTER_PIXELS > box.width && name[0] === '/';
			label.append(make('span', short ? name.replace(/.*\//, '') : name));
			if (box.width > SIZE_PIXELS && (opened || box.height > 2 * HEADING_PIXELS))
				label.append(make('small', part.dataset.size));
		}
		if (opened)
			this.fill(tile, part, inner, level + 1);
		tile.addEventListener('mouseover', event => {
			event.stopPropagation();
			this.describe(part);
		});
		return tile;
	}

	/**
	 * What is too small to see shares one tile.
	 * @param {HTMLElement} parent
	 * @param {HTMLElement} whole
	 * @param {Place} box
	 * @param {number} level
	 */
	fill(parent, whole, box, level) {
		const parts = partsOf(whole)
			.filter(part => !this.usedOnly.checked || part.className !== 'free');
		const least = sum(parts.map(bytesOf)) * SMALLEST_TILE_AREA / box.width / box.height;
		const sizes = parts.map(bytesOf)
			.filter((bytes, i) => bytes >= least || (!level && i < FEWEST_TILES));
		const small = sum(parts.slice(sizes.length).map(bytesOf));

		squarify(small ? [...sizes, small] : sizes, box).forEach((place, i) => {
			const part = i < sizes.length ? parts[i] :
				this.gather(parts.slice(i), whole);
			const tile = parent.appendChild(this.makeTile(part, place, level));
			if (!level)
				this.activate(tile, part);
		});
	}

	/**
	 * @param {HTMLElement[]} parts
	 * @param {HTMLElement} whole
	 */
	gather(parts, whole) {
		const part = make('div');
		const bytes = sum(parts.map(bytesOf));

		if (parts.length === 1)
			return parts[0];
		part.className = 'rest';
		Object.assign(part.dataset, {name: `${parts.length} smaller`, bytes,
			size: sizeText(bytes)});
		for (const small of parts)
			part.append(small.cloneNode(true));
		this.wholes.set(part, whole);
		return part;
	}

	/**
	 * @param {HTMLElement} tile
	 * @param {HTMLElement} part
	 */
	activate(tile, part) {
		this.tiles.set(part, tile);
		tile.tabIndex = this.tiles.size === 1 ? 0 : -1;
		tile.setAttribute('role', 'button');
		tile.setAttribute('aria-label', [part.dataset.name, part.dataset.size].join(' '));
		tile.addEventListener('focus', () => {
			this.describe(part);
			if (tile.matches(':focus-visible'))
				byId('view').scrollIntoView({block: 'nearest'});
		});
		if (part.firstElementChild) {
			tile.classList.add('zooms');
			tile.addEventListener('click', () => this.zoom(part));
		}
	}

	draw() {
		const path = this.ancestry(this.shown);
		const {width, height} = this.area.getBoundingClientRect();

		this.tiles.clear();
		this.area.replaceChildren();
		this.area.className = path[1] ? path[1].className : '';
		this.fill(this.area, this.shown, {x: 0, y: 0, width, height}, 0);
		byId('path').replaceChildren(...path.map(part => {
			const step = make('button', part.dataset.name);
			step.addEventListener('click', () => this.zoom(part));
			return step;
		}));
		this.describe(this.shown);
	}

	/** @param {HTMLElement} part */
	zoom(part) {
		if (part !== this.shown)
			history.pushState({zoom: this.visited.push(part) - 1}, '');
		this.show(part);
	}

	/** @param {HTMLElement} part */
	show(part) {
		const path = this.ancestry(this.shown);
		const left = path[path.indexOf(part) + 1];
		this.shown = part;
		this.draw();
		const [first] = this.tiles.values();
		(left && this.tiles.get(left) || first || this.area).focus({preventScroll: true});
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		const tiles = [...this.tiles.values()];
		const at = tiles.findIndex(tile => tile === event.target);
		const forward = ['ArrowRight', 'ArrowDown'].includes(event.key);

		if (['Escape', 'Backspace'].includes(event.key) && this.shown !== this.root)
			this.zoom(this.ancestry(this.shown).slice(-2)[0]);
		else if (at < 0 || event.altKey)
			return;
		else if (['Enter', ' '].includes(event.key))
			tiles[at].click();
		else if (event.key.startsWith('Arrow'))
			tiles[(at + (forward ? 1 : tiles.length - 1)) % tiles.length].focus();
		else
			return;
		event.preventDefault();
	}
}
