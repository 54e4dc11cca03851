<!-- A Panda holds the tool of knife.xml beside a wedge of grapefruit, which lies fixed on a board. -->
<mujoco model="cut">
  <include file="studio.xml"/>
  <include file="panda.xml"/>

  <size memory="1M"/>
  <option timestep="0.01" integrator="implicitfast">
    <flag island="disable" contact="disable"/>
  </option>

  <default>
    <default class="visual">
      <geom type="box" contype="0" conaffinity="0"/>
      <!-- Only videos show the cross-section. The environment lays these out for each picture. -->
      <default class="section">
        <geom size="0.001 0.001 0.01" group="2"/>
      </default>
    </default>
  </default>

  <worldbody>
    <camera name="video" pos="0.8 0.015 0.53" xyaxes="0 1 0 -0.73 0 0.683" fovy="23"/>
    <camera name="observation" pos="0.85 0 0.45" xyaxes="0 1 0 -0.6 0 0.8" fovy="32"/>

    <geom class="visual" pos="0.5 0 0.14" size="0.1 0.16 0.01" rgba="0.72 0.56 0.38 1"/>
    <geom class="visual" type="cylinder" fromto="0.5 0 0 0.5 0 0.13" size="0.05" material="seam"/>
    <!-- What a pixel observation sees in the fruit's place. Videos hide it. -->
    <geom name="cover" class="visual" pos="0.505 0 0.16" size="0.025 0.085 0.01" rgba="1 0.6 0.15 1"
          group="1"/>

    <!-- Its x runs along the wedge, and its −y from the wedge's straight face into it. -->
    <body name="fruit" pos="0.48 0 0.16" quat="1 0 0 1">
      <replicate count="48">
        <geom name="pulp" class="section" rgba="0.96 0.38 0.36 1"/>
        <geom name="pith" class="section" rgba="1 0.96 0.84 1"/>
        <geom name="skin" class="section" rgba="1 0.6 0.15 1"/>
        <geom name="kerf" class="section" rgba="0.25 0.04 0.06 1"/>
      </replicate>
    </body>

    <!-- The wrist's servos keep the knife parallel to this. -->
    <body name="bearing" mocap="true">
      <site name="bearing" group="4"/>
    </body>
  </worldbody>

  <sensor>
    <jointactuatorfrc name="torque1" joint="joint1"/>
    <jointactuatorfrc joint="joint2"/>
    <jointactuatorfrc joint="joint3"/>
    <jointactuatorfrc joint="joint4"/>
    <jointactuatorfrc joint="joint5"/>
    <jointactuatorfrc joint="joint6"/>
    <jointactuatorfrc name="torque7" joint="joint7"/>
  </sensor>
</mujoco>
