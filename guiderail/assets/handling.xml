<!--
  What the scenes with liquid share. Each adds a body with a site "bench", its cups and the cameras.
  The liquid's solids are in Python, and move with sites. Geoms are for contact and for show.
-->
<mujoco model="handling">
  <include file="studio.xml"/>
  <include file="panda.xml"/>

  <size memory="1M"/>
  <option timestep="0.01" integrator="implicitfast" cone="elliptic">
    <flag island="disable"/>
  </option>

  <default>
    <default class="visual">
      <geom type="cylinder" contype="0" conaffinity="0"/>
    </default>
    <!-- The camera draws a cylinder as a glass if its user data gives its wall and its base. -->
    <default class="glass">
      <geom type="cylinder" rgba="0.8 0.93 0.95 0.25" contype="0" conaffinity="0"/>
    </default>
  </default>

  <asset>
    <material name="slate" rgba="0.4 0.36 0.35 1" specular="0.1"/>
  </asset>

  <worldbody>
    <site name="floor" group="4"/>
    <!-- These are not drawn: they give the liquid its colours, and its id in a segmentation. -->
    <geom name="liquid" class="visual" size="0.001 0.001" rgba="0.1 0.45 0.9 1" group="3"/>
    <geom name="dye" class="visual" size="0.001 0.001" rgba="1 0.78 0.1 1" group="3"/>
  </worldbody>
</mujoco>
